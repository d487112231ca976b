package main

import (
	"os"
	"syscall"
)

// Once the first thread, which runs init, has ended alone, /proc shows no memory for the process.
func init() {
	if os.Getenv("DO") == "end-first-thread" {
		syscall.Syscall(syscall.SYS_EXIT, 0, 0, 0)
	}
}
