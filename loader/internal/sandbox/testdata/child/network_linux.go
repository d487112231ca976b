package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

func init() {
	actions["dial"] = func(args []string) (any, error) {
		conn, err := net.Dial("tcp", args[0])
		if err != nil {
			return nil, err
		}
		// Drivers dial the peer again, to cancel a query.
		again, err := net.Dial("tcp", conn.RemoteAddr().String())
		if err != nil {
			return nil, err
		}
		first, _ := exchange(conn, []byte("ping"))
		second, err := exchange(again, []byte("pong"))
		return fmt.Sprintf("%s %s %s", first, second, conn.RemoteAddr()), err
	}
	actions["send-much"] = func(args []string) (any, error) {
		conn, err := net.Dial("tcp", args[0])
		if err != nil {
			return nil, err
		}
		sent := bytes.Repeat([]byte("0123456789"), 400_000)
		got, err := exchange(conn, sent)
		return bytes.Equal(got, sent), err
	}
	actions["give-up"] = func(args []string) (any, error) {
		_, err := net.DialTimeout("tcp", args[0], time.Second)
		fmt.Println(err)
		return io.Copy(io.Discard, os.Stdin)
	}
	actions["udp"] = func(args []string) (any, error) { return net.Dial("udp", args[0]) }
	actions["sendto"] = func(args []string) (any, error) {
		fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0)
		if err != nil {
			return nil, err
		}
		to := netip.MustParseAddrPort(args[0])
		return "sent", syscall.Sendto(fd, []byte("ping"), 0, &syscall.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
	}
	actions["unix"] = func(args []string) (any, error) { return net.Dial("unix", args[0]) }
	actions["listen"] = func(args []string) (any, error) { return net.Listen(args[0], "127.0.0.1:0") }
	actions["race"], actions["hoard"] = race, hoard
}

func exchange(conn net.Conn, data []byte) ([]byte, error) {
	defer conn.Close()
	go func() {
		conn.Write(data)
		conn.(*net.TCPConn).CloseWrite()
	}()
	return io.ReadAll(conn)
}

// race makes blocking connects while another thread flips the port between two, and sends signals that
// interrupt the calls. It goes on until it has seen each outcome often.
func race(args []string) (any, error) {
	var words [2]uint32 // the family and port of a struct sockaddr_in
	for i := range words {
		port := netip.MustParseAddrPort(args[i]).Port()
		words[i] = syscall.AF_INET | uint32(port>>8|port<<8)<<16
	}
	address := [4]uint32{words[0], 127 | 1<<24}
	var signalsLeft atomic.Int32 // for this attempt: on a slow machine, endless signals would let no call end
	go func() {
		for i := 0; ; i++ {
			atomic.StoreUint32(&address[0], words[i%2])
			if i%5_001 == 0 && signalsLeft.Add(-1) >= 0 {
				syscall.Tgkill(os.Getpid(), os.Getpid(), syscall.SIGURG)
			}
		}
	}()
	first := -1
	for connected, denied := 0, 0; connected < 50 || denied < 50; {
		signalsLeft.Store(3)
		fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		if first < 0 {
			first = fd
		}
		if err != nil || fd != first {
			return nil, fmt.Errorf("socket gave %d after %d: %v", fd, first, err)
		}
		switch _, _, errno := syscall.Syscall(syscall.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&address)), 16); errno {
		case 0:
			connected++
		case syscall.EACCES:
			denied++
		case syscall.EISCONN: // interrupted, and repeated with the other port
		default:
			return nil, errno
		}
		syscall.Close(fd)
	}
	return "both outcomes", nil
}

// hoard opens 512 sockets and then one more, closes them, and does it again. It tries again after an early
// refusal, since the host takes a moment to notice a closed socket.
func hoard([]string) (result any, err error) {
	for range 2 {
		var held []int
		for len(held) < 512 {
			if fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0); err == nil {
				held = append(held, fd)
			}
		}
		_, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		result = fmt.Sprint(len(held), " then ", err)
		for _, fd := range held {
			syscall.Close(fd)
		}
	}
	return result, nil
}
