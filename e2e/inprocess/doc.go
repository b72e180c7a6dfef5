// Package inprocess tests the whole system through the trawl command, run inside
// the test's process. That is quicker than the built programs of package e2e, and
// lets the race detector and the check for leaked goroutines see every role.
package inprocess
