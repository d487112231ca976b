package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/sdk/wire"
)

// routeProxy carries HTTP requests to the plugin, each connection on a stream of the wire.
type routeProxy struct {
	transport *http.Transport
	// ended cuts the open requests.
	ended context.Context
	end   context.CancelFunc
}

func (i *Instance) newRouteProxy() routeProxy {
	p := routeProxy{transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			stream, err := i.streams.Open()
			if err != nil {
				return nil, err
			}
			return stream, nil
		},
		DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 1 << 20,
		ResponseHeaderTimeout: i.spec.Host.Limits.ToolTimeout,
	}}
	p.ended, p.end = context.WithCancel(context.Background())
	return p
}

func (p routeProxy) close() {
	p.end()
	p.transport.CloseIdleConnections()
}

// EndRequests cuts the HTTP requests that are open, and any to come.
func (i *Instance) EndRequests() { i.routes.end() }

// Route returns the handler of a declared route. It expects paths without prefix, which is /plugins/<id>.
func (i *Instance) Route(prefix, name string) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: i.routes.transport, BufferPool: copyBuffers{}, ErrorHandler: i.routeFailed, ErrorLog: quietProxy(),
		ModifyResponse: i.maskResponse,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "plugin"
			r.SetXForwarded()
			r.Out.Header.Set("X-Forwarded-Prefix", prefix)
			r.Out.Header.Set(wire.RouteHeader, name)
			if i.spec.Manifest.Routes[name].Auth != schema.AuthPlugin {
				r.Out.Header.Del("Authorization")
			}
			// A plugin that relays this request would get compressed text, in which no secret can be masked.
			if i.secrets != nil {
				r.Out.Header.Del("Accept-Encoding")
			}
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(i.routes.ended, cancel)()
		if r.ContentLength != 0 {
			// A handler may answer while it still reads.
			_ = http.NewResponseController(w).EnableFullDuplex()
		}
		i.body.busy()
		proxy.ServeHTTP(w, r.WithContext(ctx))
	})
}

// maskResponse hides the plugin's secrets in a response's headers and trailers, and in its body if that is text
// or an error: the caller may be anybody. A mask would corrupt any other body.
func (i *Instance) maskResponse(response *http.Response) error {
	if i.secrets == nil {
		return nil
	}
	i.maskFields(response.Header)
	if response.Body == http.NoBody || response.StatusCode < http.StatusOK {
		return nil
	}
	original := response.Body
	// The trailers arrive at the end of the body, and the proxy closes the body before it sends them.
	body := maskedBody{original, func() error {
		defer func() { i.maskFields(response.Trailer) }()
		return original.Close()
	}}
	isText := textType().MatchString(response.Header.Get("Content-Type")) && response.Header.Get("Content-Encoding") == ""
	if isText || response.StatusCode >= http.StatusBadRequest {
		body.Reader = i.secrets.Reader(original)
		response.ContentLength = -1
		response.Header.Del("Content-Length")
	}
	response.Body = body
	return nil
}

func (i *Instance) maskFields(fields http.Header) {
	for name, values := range fields {
		for n, value := range values {
			if name != "Content-Length" {
				values[n] = i.secrets.String(value)
			}
		}
	}
}

type maskedBody struct {
	io.Reader
	close func() error
}

func (b maskedBody) Close() error { return b.close() }

var textType = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^text/|^[^;]*(json|[/+]xml|yaml|javascript|urlencoded)\s*(;|$)`)
})

// RefuseBody answers a request whose body is over the limit for routes.
func RefuseBody(w http.ResponseWriter, limit int64) {
	w.Header().Set("Connection", "close")
	http.Error(w, fmt.Sprintf("the body is over the limit of %d MiB (limits.routeBodyMiB)", limit>>20), http.StatusRequestEntityTooLarge)
}

func (i *Instance) routeFailed(w http.ResponseWriter, r *http.Request, err error) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		RefuseBody(w, tooLarge.Limit)
		return
	}
	status := http.StatusBadGateway
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		status = http.StatusRequestTimeout
	case errors.Is(err, context.DeadlineExceeded):
		status = http.StatusGatewayTimeout
	case r.Context().Err() == nil:
		i.log.warn("route failed", err.Error())
	}
	http.Error(w, http.StatusText(status), status)
}

// quietProxy drops the proxy's own notes, which are of callers that went away.
var quietProxy = sync.OnceValue(func() *log.Logger { return log.New(io.Discard, "", 0) })

type copyBuffers struct{}

const copyBufferSize = 64 << 10

var copyBufferPool = sync.Pool{New: func() any { return new([copyBufferSize]byte) }}

func (copyBuffers) Get() []byte  { return copyBufferPool.Get().(*[copyBufferSize]byte)[:] }
func (copyBuffers) Put(b []byte) { copyBufferPool.Put((*[copyBufferSize]byte)(b)) }
