/** Who we are on GitHub. */
export interface Identity {
  /** Null when GitHub doesn't say. A marker is then ours only if a bot posted it and its seal holds. */
  login: string | null;
  appId?: number;
  /** Seals markers, since anyone with write access can edit our comments. The Action has none. */
  key?: Uint8Array;
}
