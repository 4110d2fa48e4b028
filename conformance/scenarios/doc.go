// Package scenarios runs the Gherkin scenarios in features/ against real processes.
//
// Every scenario, and every row of an outline, is a parallel Go subtest with a
// world of its own. A file of steps registers them for the IDs that use them.
// The files named isolated_ use the real bothy-host with real accounts, and need root.
//
// Tags: @TM-T09 or @lock names the ID, and @ADM-4 cites a requirement. @databases runs a
// scenario on SQLite and on PostgreSQL, and @postgres on PostgreSQL alone.
// @soak keeps a long one out of make test: make features and make soak run it.
// @windows marks a case in prose, without steps, which is reported as not run.
package scenarios
