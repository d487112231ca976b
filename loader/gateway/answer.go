package gateway

import (
	"net/http"
	"slices"
	"time"

	"github.com/openclaw-go/openclaw/loader/internal/budget"
)

// answerPiece is how much of a large answer must be read within the gateway's stall timeout.
const answerPiece = 64 << 10

// pacedAnswer cuts off a caller that does not read a large answer, which would otherwise stay in memory for ever.
type pacedAnswer struct {
	http.ResponseWriter
	lease        *budget.Lease
	stallTimeout time.Duration
}

// Unwrap lets an [http.ResponseController] reach the connection.
func (a *pacedAnswer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *pacedAnswer) Write(p []byte) (written int, err error) {
	if len(p) <= budget.SmallBytes {
		return a.ResponseWriter.Write(p)
	}
	connection := http.NewResponseController(a.ResponseWriter)
	transfer := a.lease.BeginTransfer(func() { _ = connection.SetWriteDeadline(time.Now()) })
	defer transfer.End()
	for piece := range slices.Chunk(p, answerPiece) {
		_ = connection.SetWriteDeadline(time.Now().Add(a.stallTimeout))
		n, err := a.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
		_, _ = transfer.Write(piece)
	}
	// The deadline stays for the last bytes, which net/http sends after the handler. It then lifts it.
	return written, nil
}
