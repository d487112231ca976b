package mcp

import (
	"bufio"
	"bytes"
	"cmp"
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
	leases  lineLeases

	incoming chan jsonrpc.Message
	// ended is why incoming was closed.
	ended    error
	closed   context.Context
	close    context.CancelFunc
	answered chan struct{}
	writing  sync.Mutex

	mu   sync.Mutex
	open map[jsonrpc.ID]*exchange
	// owed has the exchanges that the end of the input waits for, until their answers are written.
	owed map[*exchange]bool
}

// exchange is the calls of one line, which are answered in one line.
type exchange struct {
	batch   bool
	calls   int
	answers [][]byte
	// release gives back the room of the line and its answers.
	release func()
}

func (s *stream) Connect(context.Context) (mcpsdk.Connection, error) {
	s.incoming, s.answered = make(chan jsonrpc.Message), make(chan struct{}, 1)
	s.open, s.owed = map[jsonrpc.ID]*exchange{}, map[*exchange]bool{}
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
	s.leases.releaseAll()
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

// readLine keeps little more than limit bytes of a line, and skips the rest.
func readLine(in *bufio.Reader, limit int) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		if piece, err = in.ReadSlice('\n'); len(line) <= limit {
			line = append(line, piece...)
		}
	}
	return line, err
}

// admit decodes a line, and notes the answers that it is owed.
func (s *stream) admit(line []byte, limit int) ([]jsonrpc.Message, *jsonrpc.Error) {
	if len(line) > limit {
		return nil, invalidRequest(fmt.Sprintf("the line is over the limit of %d MiB, twice limits.payloadMiB", limit>>20))
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) == 0 {
		return nil, nil
	}
	if !json.Valid(line) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the line is not JSON; send one JSON-RPC message on each line"}
	}
	if refusal := checkEnvelope(line); refusal != nil {
		return nil, refusal
	}
	e, parts := &exchange{batch: line[0] == '['}, []json.RawMessage{line}
	if e.batch {
		if parts = nil; json.Unmarshal(line, &parts) != nil || len(parts) == 0 {
			return nil, invalidRequest("the batch is empty")
		}
	}
	messages, calls, listens := make([]jsonrpc.Message, len(parts)), map[jsonrpc.ID]*exchange{}, false
	for i, part := range parts {
		var err error
		if messages[i], err = jsonrpc.DecodeMessage(part); err != nil {
			return nil, invalidRequest(`the line is not a JSON-RPC message, such as {"jsonrpc":"2.0","id":1,"method":"ping"}`)
		}
		if request, ok := messages[i].(*jsonrpc.Request); ok && request.IsCall() {
			calls[request.ID], listens = e, listens || request.Method == listenMethod
			e.calls++
		}
	}
	if e.calls == 0 {
		return messages, nil
	}
	// No further line is read while this one waits for room.
	lease, err := s.budget.Reserve(s.closed, len(line), lineCopies)
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	e.release = s.leases.add(lease, messages)
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range calls {
		if s.open[id] != nil || len(calls) < e.calls || s.closed.Err() != nil {
			e.release()
			return nil, invalidRequest(idInUse)
		}
	}
	maps.Copy(s.open, calls)
	if !listens {
		s.owed[e] = true
	}
	return messages, nil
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
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		e, complete := s.gather(response.ID, line)
		if !complete {
			return nil
		}
		defer s.settle(e)
		if e.batch {
			line = slices.Concat([]byte("["), bytes.Join(e.answers, []byte(",")), []byte("]"))
		}
		if line = withoutCancelled(line); line == nil {
			return nil
		}
	}
	return s.writeLine(line)
}

// gather adds an answer to its exchange, and reports whether it was the last.
func (s *stream) gather(id jsonrpc.ID, answer []byte) (e *exchange, complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e = cmp.Or(s.open[id], &exchange{calls: 1, release: func() {}})
	delete(s.open, id)
	e.answers = append(e.answers, answer)
	return e, len(e.answers) == e.calls
}

func (s *stream) writeLine(line []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.out.Write(append(line, '\n'))
	return err
}

func (s *stream) settle(e *exchange) {
	e.release()
	s.mu.Lock()
	defer s.mu.Unlock()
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
	return len(s.owed) > 0
}
