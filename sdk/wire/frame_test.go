package wire

import (
	"bufio"
	"bytes"
	"testing"
)

// Whatever a peer sends, each frame that is read is within the limit and is exactly the bytes that were sent.
func FuzzFrames(f *testing.F) {
	const maxBody = 1 << 10
	call := frame{kindCall, OpHook, 7, Message{Head: []byte("before_tool_call"), Body: Pack([]byte("{}"), nil)}}
	whole := append(call.appendHead(nil), call.Body...)
	f.Add(whole)
	f.Add(append(frame{kind: kindCancel, id: 7}.appendHead(nil), whole[:len(whole)-1]...))
	f.Add([]byte("\x02\x04\xff\xff\x00\x00\x00\x01\xff\xff\xff\xff"))
	f.Add([]byte("some text that is no frame"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		var read []byte
		for in := bufio.NewReader(bytes.NewReader(sent)); ; {
			got, err := readFrame(in, maxBody, func(frame, int) error { return nil })
			if err != nil {
				break
			}
			if len(got.Body) > maxBody || got.kind < kindCall || got.kind > kindCancel {
				t.Fatalf("took a frame of kind %d and %d bytes", got.kind, len(got.Body))
			}
			read = append(got.appendHead(read), got.Body...)
			if parts, err := Unpack(got.Body); err == nil && !bytes.Equal(Pack(parts...), got.Body) {
				t.Fatalf("%q unpacks to %q", got.Body, parts)
			}
			if number, name, err := ParseNumberAndName(got.Head); err == nil && !bytes.Equal(NumberAndName(number, string(name)), got.Head) {
				t.Fatalf("%q parses to %d and %q", got.Head, number, name)
			}
		}
		if !bytes.HasPrefix(sent, read) {
			t.Fatalf("read %q from %q", read, sent)
		}
	})
}
