/** The trials and the time that one stage of a search may use. */
export class Budget {
  spent = 0;
  /** The time ran out before the trials did. */
  cutShort = false;

  constructor(
    public limit: number,
    private readonly deadline: number,
  ) {}

  /** The first trial always runs. */
  isLeft(): boolean {
    return this.spent < this.limit && !this.isLate();
  }

  isLate(): boolean {
    return (this.cutShort = this.spent > 0 && Date.now() >= this.deadline);
  }
}
