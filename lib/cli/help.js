'use strict';

module.exports = `looptrace: why did this run before that?

Usage
  looptrace [run] [options] script.js [args]  run it, then print its timeline on stderr
  looptrace [run] [options] -- npm test       the same for every Node process under a command
  looptrace explore [options] script.js       run it under other legal schedules until it fails
  looptrace explore [options] -- npm test     the same for every Node process under a command
  looptrace replay SCHEDULE                   run it under that schedule again, traced
  looptrace capture FILE [options] -o OUT     a detailed trace from the process that records to FILE
  looptrace show FILE [options]               print or export a trace
  looptrace summary FILE [--json]             time and counts for each phase and drain
  looptrace pending FILE [--json]             how it ended, and what was unfinished; also if live
  looptrace why FILE A B                      why mark A ran before mark B, or after it
  looptrace diff FILE FILE                    where two runs first part; exits with 1 if they do
  looptrace doctor                            test the probes on this Node; exits with 1 if they fail

A FILE may be a folder of traces.

Options for run
  -e CODE, -p CODE    run that, or with neither and no script, standard input
  --watch             run it again when a file changes, with a timeline each time
  --detail LEVEL      drains, tasks or stacks (default stacks)
  --buffer SIZE       size of each thread's ring (default 8MB)
  --dir FOLDER        where traces are kept (default .looptrace)
  --keep COUNT        how many earlier runs stay there (default 16)
  --stall TIME        report a loop that is stuck this long (default 1s; 0 for off)
  --no-console        leave console lines out of the trace

Options for explore, which exits with 1 if it finds a failure
  --runs COUNT        how many schedules to try (default 30, or no limit with --time)
  --time TIME         how long to search; shrinking comes on top
  --seed NUMBER       the same seed gives the same search
  --jobs COUNT        runs at a time (default 1, since runs may share ports and files)
  --max-delay TIME    the longest delay that is fair to try (default 500ms)
  --timeout TIME      a run that takes longer hangs (default: from the first run)
  --flip A B          a run fails if these two marks or console lines change places
  --dir FOLDER        where the schedule and its traces go (default .looptrace); also for replay
  --json              print the result as JSON

Options for capture
  --for TIME          how long (default 5s, at most 10 minutes); Ctrl-C ends it early
  --detail LEVEL      drains, tasks or stacks (default stacks)
  --buffer SIZE       size of its ring (default 64MB)
  --console           record console lines, even if the process's own recorder does not

Options for run and show
  --all               also Node's own work, and empty phases and drains
  --limit LINES       leave out the middle past about this many (default 300; all for no limit)

Options for show
  --format FORMAT     text, jsonl, perfetto or html (default text)
  -o, --output FILE   write there instead of to stdout

Options for show and summary
  --from TIME, --to TIME, --last TIME
  --iteration N, or N-M
  --mark LABEL        the iterations around that mark's last use
  --follow LABEL      only the request or job that made that mark, or has that path

A LABEL, A or B may be any part of a line that is not ambiguous.

  -h, --help          this text
  -v, --version       the version

LOOPTRACE_DETAIL, _BUFFER, _DIR, _KEEP, _STALL and _CONSOLE set the defaults of run.`;
