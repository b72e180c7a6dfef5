// Package e2e tests the built programs as separate processes, beside a real
// nats-server and redis-server and driven by the real nats CLI.
package e2e
