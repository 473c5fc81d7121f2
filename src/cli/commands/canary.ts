import type { Command } from '../options/command.js';

export const command: Command = {
  usage: 'canary <cases>',
  summary: 'Compare pairs on a read-only replica, over time; `-` reads a stream of cases',
  sharedFlags: true,
  flags: [
    { flag: '--rate <n>', description: 'the most comparisons in a second (default: 50)', number: true },
    {
      flag: '--sample <share>',
      description: "the share of each fingerprint's cases to compare (default: 1)",
      number: true,
    },
    {
      flag: '--threshold <rate>',
      description: 'the divergence rate that trips the breaker (default: 0.01)',
      number: true,
    },
    {
      flag: '--min-comparisons <n>',
      description: 'comparisons before the breaker may trip (default: 1)',
      number: true,
    },
    {
      flag: '--window <n>',
      description: 'clean comparisons in a row before a draft is ready (default: 100)',
      number: true,
    },
    { flag: '--window-seconds <n>', description: 'how long that clean run must also last (default: 0)', number: true },
    {
      flag: '--repeat <n>',
      description: 'go through the file this many times; 0 is until stopped (default: 1)',
      number: true,
    },
    { flag: '--state <file>', description: 'where the counts are kept (default: under QUERYDOC_HOME, by database)' },
    { flag: '--reset', description: 'forget the stored counts and breakers' },
    {
      flag: '--divergent <file>',
      description: "append divergent cases here, in replay's format (default: beside the state)",
    },
    { flag: '--metrics-file <file>', description: 'write Prometheus metrics here at the end' },
    {
      flag: '--metrics-port <port>',
      description: 'serve Prometheus metrics on HOST (default: loopback) while running',
      number: true,
    },
  ],
  async run([path = ''], flags) {
    return (await import('../run/run-canary.js')).runCanary(path, flags);
  },
};
