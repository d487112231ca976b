package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader/internal/budget"
	"github.com/openclaw-go/openclaw/loader/internal/mcpjson"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// maxOwed is how many of its own requests a server may leave unread answers to.
const maxOwed = 64

// transport carries the SDK's messages, one to a line. The SDK's own transport ends at the first
// line that is not JSON-RPC, and many servers print some. Closing it leaves the pipes open.
type transport struct {
	*Conn
	closed context.Context
	close  context.CancelFunc
}

func (t *transport) Connect(context.Context) (mcpsdk.Connection, error) {
	t.closed, t.close = context.WithCancel(context.Background())
	return t, nil
}

func (t *transport) SessionID() string { return "" }

func (t *transport) Close() error {
	t.close()
	return nil
}

func (t *transport) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-t.incoming:
		return message, nil
	case <-t.closed.Done():
		return nil, io.EOF
	case <-t.Done():
		return nil, t.Err()
	}
}

func (t *transport) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if request, ok := message.(*jsonrpc.Request); !ok {
		defer t.owed.Add(-1)
	} else if e, wanted := ctx.Value(exchangeKey{}).(*exchange); wanted && request.IsCall() {
		e.id = request.ID
		t.exchanges.Store(e.id, e)
	}
	select {
	case t.outgoing <- append(line, '\n'):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-t.Done():
		return t.Err()
	}
}

// writeLines is a goroutine of its own, so that a server that stops reading holds up no caller past its time.
func (c *Conn) writeLines() {
	for {
		select {
		case line := <-c.outgoing:
			_, _ = c.input.Write(line) // if the server has gone, the reader finds out after its last answers
		case <-c.Done():
			return
		}
	}
}

// readLines goes on after the connection has ended, so that the server's last words reach the log.
func (c *Conn) readLines(output io.Reader) error {
	in := bufio.NewReaderSize(output, 64<<10)
	for {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			line = bytes.Clone(line)
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			var more []byte
			more, err = in.ReadSlice('\n')
			if line = append(line, more...); len(line) > c.options.MaxLine {
				return fmt.Errorf("%w: it sent a line of more than %d MiB, twice limits.payloadMiB",
					wire.ErrProtocol, c.options.MaxLine>>20)
			}
		}
		if fault := c.receive(line); fault != nil || err != nil {
			return errors.Join(fault, err)
		}
	}
}

// errTaken stands in for an answer that an exchange has taken. The SDK would decode even an empty result, twice.
var errTaken = errors.New("the answer has gone to its exchange")

// receive keeps no reference to line.
func (c *Conn) receive(line []byte) error {
	message, err := mcpjson.Decode(line)
	if err != nil {
		return c.receiveOther(line)
	}
	return c.dispatch(message)
}

// receiveOther takes a line that is not one JSON-RPC message. It looks for answers in it,
// since their calls would otherwise wait until they time out.
func (c *Conn) receiveOther(line []byte) error {
	var batch []json.RawMessage
	if mcpjson.Unmarshal(line, &batch) != nil {
		batch = []json.RawMessage{line}
	}
	for _, item := range batch {
		message, err := mcpjson.Decode(item)
		if err != nil {
			message = oddFailure(item)
		}
		if message == nil {
			c.log(line)
			return nil
		}
		if err := c.dispatch(message); err != nil {
			return err
		}
	}
	return nil
}

// oddFailure reads a response whose error has another shape than JSON-RPC's, such as a code of "ENOENT".
// It returns nil for any other text.
func oddFailure(text []byte) jsonrpc.Message {
	var m struct {
		Version string          `json:"jsonrpc"`
		ID      float64         `json:"id"`
		Error   json.RawMessage `json:"error"`
	}
	if mcpjson.Unmarshal(text, &m) != nil || m.Version != "2.0" || m.ID == 0 || m.Error == nil {
		return nil
	}
	id, _ := jsonrpc.MakeID(m.ID)
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: string(m.Error)}}
}

func (c *Conn) dispatch(message jsonrpc.Message) error {
	switch m := message.(type) {
	case *jsonrpc.Response:
		if found, wanted := c.exchanges.LoadAndDelete(m.ID); wanted {
			e := found.(*exchange)
			if budget.From(e.ctx).AddResult(e.ctx, len(m.Result)) != nil {
				return nil // the call has ended meanwhile
			}
			e.answer.Store(m)
			message = &jsonrpc.Response{ID: m.ID, Error: errTaken}
		}
	case *jsonrpc.Request:
		if !m.IsCall() {
			c.notice(m)
			return nil
		}
		if c.owed.Add(1) > maxOwed {
			return fmt.Errorf("%w: it sends requests and does not read the answers", wire.ErrProtocol)
		}
		// We offer the server nothing but an answer to ping, so the parameters need not be kept.
		m.Params = nil
	}
	select {
	case c.incoming <- message:
	case <-c.Done():
	}
	return nil
}

// notice handles a notification here, where it cannot be overtaken by the answer that follows it.
// That the server's tools have changed is of no interest: the manifest says which there are.
func (c *Conn) notice(n *jsonrpc.Request) {
	var params struct {
		Token    uint64          `json:"progressToken"`
		Progress float64         `json:"progress"`
		Total    float64         `json:"total"`
		Message  string          `json:"message"`
		Data     json.RawMessage `json:"data"`
	}
	switch err := json.Unmarshal(n.Params, &params); {
	case err != nil:
	case n.Method == "notifications/progress":
		c.options.Progress(params.Token, wire.Progress{Done: params.Progress, Total: params.Total, Message: params.Message})
	case n.Method == "notifications/message":
		text := string(params.Data)
		_ = json.Unmarshal(params.Data, &text)
		c.log([]byte(text))
	}
}

func (c *Conn) log(line []byte) {
	if line = bytes.TrimRight(line, "\r\n"); len(line) > 0 {
		_, _ = c.options.Log.Write(append(line[:len(line):len(line)], '\n'))
	}
}
