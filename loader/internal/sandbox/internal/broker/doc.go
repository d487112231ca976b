// Package broker answers the system calls that a confined process may not make by itself, and that a
// seccomp filter cannot judge because their arguments are in memory. Start at [Serve].
//
// The kernel suspends such a call and tells the host (seccomp user notification). The host copies the
// arguments once, decides on its copy, and does the work itself. No call that needs a decision is
// handed back to the kernel, so another thread gains nothing by changing the arguments.
//
// The process never holds a network socket. What socket(2) gives it is one end of a Unix socket pair,
// and the host relays between the other end and a connection of its own.
package broker
