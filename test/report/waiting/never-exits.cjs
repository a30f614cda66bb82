// End it with Ctrl-C. Right: the interval of line 2 and the server of line 3 keep it alive; the await of line 4 is pending.
setInterval(function refreshToken() {}, 3600_000);
require('node:net').createServer().listen(0, '127.0.0.1');
(async function main() { await new Promise(() => {}); })();
