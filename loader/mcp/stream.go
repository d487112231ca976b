package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	mcpsdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openclaw-go/openclaw/loader/internal/budget"
	"github.com/openclaw-go/openclaw/loader/internal/mcpjson"
)

// lingerLimit is about how long clients wait for a server to exit before they signal it.
const lingerLimit = 2 * time.Second

// stream carries JSON-RPC, a line to a message. The SDK's own transport ends at the first line that it
// cannot read, and drops the requests that are open at the end of the input. This one answers both.
type stream struct {
	in  io.ReadCloser
	out io.WriteCloser
	// maxLine follows the config.
	maxLine func() int
	budget  *budget.Budget
	held    heldRequests

	incoming chan jsonrpc.Message
	// ended is why incoming was closed.
	ended    error
	closed   context.Context
	close    context.CancelFunc
	answered chan struct{}
	writing  sync.Mutex

	mu   sync.Mutex
	open map[jsonrpc.ID]*heldRequest
	// owed has the exchanges whose answers are not written yet.
	owed map[*exchange]bool
}

// exchange is the calls of one line, which are answered in one line.
type exchange struct {
	batch bool
	// listens is set if a call waits for notifications. The end of the input does not wait for its answer.
	listens bool
	calls   []*heldRequest
	answers [][]byte
	// lease is the room of the line and its answers.
	lease *budget.Lease
}

func (s *stream) Connect(context.Context) (mcpsdk.Connection, error) {
	s.incoming, s.answered = make(chan jsonrpc.Message), make(chan struct{}, 1)
	s.open, s.owed = map[jsonrpc.ID]*heldRequest{}, map[*exchange]bool{}
	s.closed, s.close = context.WithCancel(context.Background())
	// Closing standard input does not wake its reader, so Read must not be that reader.
	go func() {
		defer close(s.incoming)
		if s.ended = s.readAll(); errors.Is(s.ended, io.EOF) {
			s.awaitAnswers()
		}
	}()
	return s, nil
}

func (s *stream) SessionID() string { return "" }

func (s *stream) Close() error {
	if s.closed.Err() != nil {
		return nil
	}
	s.close()
	s.mu.Lock()
	owed := slices.Collect(maps.Keys(s.owed))
	s.mu.Unlock()
	for _, e := range owed {
		s.settle(e)
	}
	return errors.Join(s.in.Close(), s.out.Close())
}

func (s *stream) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-s.incoming:
		if !ok {
			return nil, s.ended
		}
		return message, nil
	case <-s.closed.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stream) readAll() error {
	in := bufio.NewReaderSize(s.in, 64<<10)
	for {
		limit := s.maxLine()
		line, err := readLine(in, limit)
		messages, refusal := s.admit(line, limit)
		if refusal != nil {
			if err := s.refuse(line, refusal); err != nil {
				return err
			}
		}
		for _, message := range messages {
			select {
			case s.incoming <- message:
			case <-s.closed.Done():
				return io.ErrClosedPipe
			}
		}
		if err != nil {
			return err
		}
	}
}

// readLine keeps little more than limit bytes of a line, and skips the rest. The line is good until the next read.
func readLine(in *bufio.Reader, limit int) ([]byte, error) {
	piece, err := in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return piece, err
	}
	pieces, size := [][]byte{bytes.Clone(piece)}, len(piece)
	for errors.Is(err, bufio.ErrBufferFull) {
		if piece, err = in.ReadSlice('\n'); size <= limit {
			pieces, size = append(pieces, bytes.Clone(piece)), size+len(piece)
		}
	}
	return bytes.Join(pieces, nil), err
}

// admit decodes a line, and notes the answers that it is owed.
func (s *stream) admit(line []byte, limit int) ([]jsonrpc.Message, *jsonrpc.Error) {
	if len(line) > limit {
		return nil, invalidRequest(fmt.Sprintf("the line is over the limit of %d MiB, twice limits.payloadMiB", limit>>20))
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) == 0 {
		return nil, nil
	}
	messages, e, refusal := decodeLine(line)
	if refusal != nil && !json.Valid(line) {
		refusal = &jsonrpc.Error{
			Code: jsonrpc.CodeParseError, Message: "the line is not JSON; send one JSON-RPC message on each line",
		}
	}
	if refusal != nil || len(e.calls) == 0 {
		return messages, refusal
	}
	// No further line is read while this one waits for room.
	var err error
	if e.lease, err = s.budget.Reserve(s.closed, len(line)); err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	if !s.begin(e) {
		e.lease.Release()
		return nil, invalidRequest(idInUse)
	}
	return messages, nil
}

func decodeLine(line []byte) ([]jsonrpc.Message, *exchange, *jsonrpc.Error) {
	e, parts := &exchange{batch: line[0] == '['}, []json.RawMessage{line}
	if e.batch {
		if refusal := checkEnvelope(line); refusal != nil {
			return nil, nil, refusal
		}
		if parts = nil; mcpjson.Unmarshal(line, &parts) != nil || len(parts) == 0 {
			return nil, nil, invalidRequest("the batch is empty")
		}
	}
	messages := make([]jsonrpc.Message, len(parts))
	for i, part := range parts {
		var err error
		if messages[i], err = mcpjson.Decode(part); err != nil {
			return nil, nil, invalidRequest(`the line is not a JSON-RPC message, such as {"jsonrpc":"2.0","id":1,"method":"ping"}`)
		}
		if request, ok := messages[i].(*jsonrpc.Request); ok && request.IsCall() {
			e.calls, e.listens = append(e.calls, hold(request, e)), e.listens || request.Method == listenMethod
		}
	}
	// Of a call that is held, the SDK sees nothing large.
	if !e.batch && (len(e.calls) == 0 || e.calls[0].params == nil) {
		if refusal := checkEnvelope(line); refusal != nil {
			return nil, nil, refusal
		}
	}
	return messages, e, nil
}

// begin notes the calls of an exchange as open, unless one has the id of another.
func (s *stream) begin(e *exchange) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, call := range e.calls {
		if s.open[call.id] != nil || s.closed.Err() != nil {
			for _, added := range e.calls[:i] {
				delete(s.open, added.id)
			}
			return false
		}
		s.open[call.id] = call
	}
	for _, call := range e.calls {
		s.held.byExtra.Store(&call.extra, call)
	}
	s.owed[e] = true
	return true
}

const idInUse = "another open request has the same id"

func invalidRequest(why string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: why}
}

// refuse answers a line that was not admitted: under its id, if it has one of its own.
func (s *stream) refuse(line []byte, why *jsonrpc.Error) error {
	var id json.RawMessage
	if why.Message != idInUse {
		id = idOf(line)
	}
	return s.writeLine(encodeRefusal(id, why))
}

func (s *stream) Write(_ context.Context, message jsonrpc.Message) error {
	call := s.takeAnswered(message)
	if call == nil {
		line, err := jsonrpc.EncodeMessage(message)
		if err != nil {
			return err
		}
		return s.writeLine(line)
	}
	line, err := call.encode(message.(*jsonrpc.Response))
	if err != nil {
		return err
	}
	e := call.exchange
	if e.batch {
		if line = s.gather(e, line); line == nil {
			return nil
		}
	}
	defer s.settle(e)
	if line = withoutCancelled(line); line == nil {
		return nil
	}
	return s.writeLine(line)
}

// takeAnswered returns the open request that message answers, if any, and frees its id.
func (s *stream) takeAnswered(message jsonrpc.Message) *heldRequest {
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	call := s.open[response.ID]
	if call != nil {
		delete(s.open, call.id)
		s.held.byExtra.Delete(&call.extra)
	}
	return call
}

// gather adds an answer to those of a batch. With the last, it returns their line.
func (s *stream) gather(e *exchange, answer []byte) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.answers = append(e.answers, answer); len(e.answers) < len(e.calls) {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(e.answers, []byte(",")), []byte("]"))
}

func (s *stream) writeLine(line []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.out.Write(append(line, '\n'))
	return err
}

// settle gives back the room of an exchange. It may be called more than once.
func (s *stream) settle(e *exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owed[e] {
		e.lease.Release()
	}
	delete(s.owed, e)
	select {
	case s.answered <- struct{}{}:
	default:
	}
}

func (s *stream) awaitAnswers() {
	for limit := time.After(lingerLimit); s.owes(); {
		select {
		case <-s.answered:
		case <-s.closed.Done():
			return
		case <-limit:
			return
		}
	}
}

func (s *stream) owes() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := range s.owed {
		if !e.listens {
			return true
		}
	}
	return false
}
