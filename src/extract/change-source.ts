/** The files of one revision. Paths are relative, use `/`, and never lead outside it. */
export interface FileTree {
  list(): Promise<string[]>;
  /** Null when there is no such file. A file past the size limit throws a UserError. */
  bytes(path: string): Promise<Uint8Array | null>;
  /** The id of the commit that it is, in a local repository. */
  commitId?: string;
  /** Writes every file into an empty folder. Only a local repository's trees can, so the App has nothing to run. */
  copyTo?(folder: string): Promise<void>;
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
