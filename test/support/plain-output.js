// Jest gives its workers FORCE_COLOR in a terminal, and the programs that a test starts would inherit it.
delete process.env.FORCE_COLOR;
delete process.env.NO_COLOR;
