package specimen

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"
)

func (s *specimen) route(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch name {
		case "mirror":
			_ = http.NewResponseController(w).EnableFullDuplex()
			_, _ = io.Copy(w, r.Body)
		case "count":
			size, _ := io.Copy(io.Discard, r.Body)
			fmt.Fprint(w, size)
		case "failing":
			http.Error(w, "refused "+s.config.Token+" upstream", http.StatusBadGateway)
		case "telling":
			w.Header().Set("Location", "/?token="+s.config.Token)
			w.Header().Set("Content-Type", r.URL.Query().Get("type"))
			var body io.Writer = w
			if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
				w.Header().Set("Content-Encoding", "gzip")
				compressed := gzip.NewWriter(w)
				defer compressed.Close()
				body = compressed
			}
			fmt.Fprint(body, strings.Repeat(" ", 100<<10), s.config.Token)
			w.Header().Set(http.TrailerPrefix+"Signed-By", s.config.Token)
		case "events":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "data: first\n\n")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			s.note("events left")
		case "socket":
			socket, err := websocket.Accept(w, r, nil)
			if err != nil {
				return
			}
			defer socket.Close(websocket.StatusNormalClosure, "")
			if kind, message, err := socket.Read(r.Context()); err == nil {
				_ = socket.Write(r.Context(), kind, append(message, '!'))
			}
		default:
			fmt.Fprintf(w, "%s %s id=%s authorization=%s", name, r.URL.RequestURI(), r.PathValue("id"), r.Header.Get("Authorization"))
		}
	}
}
