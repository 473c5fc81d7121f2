/** The files of one revision. Paths are relative, use `/`, and never lead outside it. */
export interface FileTree {
  list(): Promise<string[]>;
  /** Null when there is no such file. A file past the size limit throws a UserError. */
  bytes(path: string): Promise<Uint8Array | null>;
}

export interface ChangedFile {
  path: string;
  status: 'added' | 'modified' | 'removed' | 'renamed';
  /** Where a renamed file was at the base. */
  previousPath?: string;
}

/** A change under review: what differs, and any file at the merge base or the head. */
export interface ChangeSource {
  title: string;
  labels: string[];
  changed: ChangedFile[];
  base: FileTree;
  head: FileTree;
  /** The target branch as it is now, when it has moved past the merge base. */
  target?: FileTree;
  /** Why `changed` may be incomplete, to be named in the report. */
  incomplete?: string;
  close?(): Promise<void>;
}
