package main

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

func init() {
	mode := func(text string) uint32 {
		bits, _ := strconv.ParseUint(text, 8, 32)
		return uint32(bits)
	}
	actions["chmod"] = func(args []string) (any, error) { return "done", syscall.Chmod(args[0], mode(args[1])) }
	actions["fchmod"] = func(args []string) (any, error) {
		fd, err := syscall.Open(args[0], syscall.O_RDONLY, 0)
		if err != nil {
			return nil, err
		}
		return "done", syscall.Fchmod(fd, mode(args[1]))
	}
	actions["create"] = func(args []string) (any, error) {
		_, err := syscall.Open(args[0], syscall.O_CREAT|syscall.O_WRONLY, mode(args[1]))
		return "done", err
	}
	actions["chtimes"] = func(args []string) (any, error) {
		return "done", os.Chtimes(args[0], time.Unix(1, 0), time.Unix(2, 0))
	}
}
