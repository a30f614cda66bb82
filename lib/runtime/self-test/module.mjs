// The body of an ES module, for timelines.js.
import { mark } from '../../marks.js';

mark('a module');
