package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

type frameKind uint8

const (
	kindCall frameKind = iota + 1
	kindReply
	kindFailure // the body is the handler's error
	kindCancel
)

// A frame is kind (1 byte), op (1), head length (2), call id (4) and body length (4),
// big-endian, then head and body.
const headerSize = 12

type frame struct {
	kind frameKind
	op   Op
	id   uint32
	Message
}

// appendHead appends all of the frame but its body.
func (f frame) appendHead(buf []byte) []byte {
	buf = append(buf, byte(f.kind), byte(f.op))
	buf = binary.BigEndian.AppendUint16(buf, uint16(len(f.Head)))
	buf = binary.BigEndian.AppendUint32(buf, f.id)
	buf = binary.BigEndian.AppendUint32(buf, uint32(len(f.Body)))
	return append(buf, f.Head...)
}

// ErrProtocol is wrapped by the error that ends a connection whose peer broke the protocol.
var ErrProtocol = errors.New("broke the plugin protocol")

// readFrame gives a failure in place of a frame that admit refuses.
func readFrame(in *bufio.Reader, maxBody int, admit func(f frame, size int) error) (frame, error) {
	header, err := in.Peek(headerSize)
	if err != nil {
		return frame{}, err
	}
	f := frame{kind: frameKind(header[0]), op: Op(header[1]), id: binary.BigEndian.Uint32(header[4:])}
	headSize, bodySize := int(binary.BigEndian.Uint16(header[2:])), binary.BigEndian.Uint32(header[8:])
	if f.kind < kindCall || f.kind > kindCancel {
		return f, fmt.Errorf("%w: it sent bytes that are not a frame", ErrProtocol)
	}
	if int64(bodySize) > int64(maxBody) {
		return f, fmt.Errorf("%w: it sent a frame of %d bytes, over the limit of %d", ErrProtocol, bodySize, maxBody)
	}
	_, _ = in.Discard(headerSize)
	if refusal := admit(f, int(bodySize)); refusal != nil {
		f.kind, f.Body = kindFailure, []byte(refusal.Error())
		_, err = in.Discard(headSize + int(bodySize))
		return f, err
	}
	payload := make([]byte, headSize+int(bodySize))
	_, err = io.ReadFull(in, payload)
	f.Head, f.Body = payload[:headSize:headSize], payload[headSize:]
	return f, err
}

const magic = "OPENCLAW"

func greeting() []byte { return binary.BigEndian.AppendUint16([]byte(magic), protocolVersion) }

func readGreeting(in io.Reader) error {
	got := make([]byte, len(magic)+2)
	if _, err := io.ReadFull(in, got); err != nil {
		return err
	}
	if string(got[:len(magic)]) != magic {
		return fmt.Errorf("%w: it did not begin with the greeting of sdk.Main", ErrProtocol)
	}
	if version := binary.BigEndian.Uint16(got[len(magic):]); version != protocolVersion {
		return fmt.Errorf("%w: it speaks version %d and this side speaks %d; upgrade the older of the two",
			ErrProtocol, version, protocolVersion)
	}
	return nil
}
