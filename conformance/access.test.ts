import { ACCESS_CASES } from '../test/review/access-cases.js';
import { accessSuite } from '../test/review/access-suite.js';

accessSuite('postgres', ACCESS_CASES);
