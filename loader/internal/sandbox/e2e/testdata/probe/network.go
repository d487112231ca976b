package main

import (
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
)

var networkActions = map[string]action{
	"get": func(url string) (string, error) {
		response, err := http.Get(url)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	},
	"dial":   silent(func(address string) error { return closed(net.Dial("tcp", address)) }),
	"listen": silent(func(address string) error { return closed(net.Listen("tcp", address)) }),
	// The target is "FAMILY TYPE". The socket is connected to nothing.
	"socket": silent(func(target string) error {
		first, second, _ := strings.Cut(target, " ")
		family, _ := strconv.Atoi(first)
		kind, _ := strconv.Atoi(second)
		_, err := syscall.Socket(family, kind, 0)
		return err
	}),
	"socketpair": silent(func(string) error {
		_, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		return err
	}),
}
