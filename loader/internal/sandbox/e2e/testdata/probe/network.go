package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"

	"github.com/openclaw-go/openclaw/sdk"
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
	"dial": silent(func(address string) error { return closed(net.Dial("tcp", address)) }),
	// It dials the peer of a connection again, as database drivers do to cancel a query.
	"redial": silent(func(address string) error {
		conn, err := sdk.Dial(context.Background(), "tcp", address)
		if err != nil {
			return err
		}
		defer conn.Close()
		return closed(sdk.Dial(context.Background(), conn.RemoteAddr().Network(), conn.RemoteAddr().String()))
	}),
	"send-descriptor": silent(func(string) error {
		fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		return syscall.Sendmsg(fd, []byte{0}, syscall.UnixRights(0), nil, 0)
	}),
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
