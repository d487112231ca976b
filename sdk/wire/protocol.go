// Package wire is the protocol between a host and a plugin. Plugin authors never need it.
//
// A [Link] is two byte streams. On the first, a [Conn] exchanges a greeting and then
// carries calls both ways; the operations are the [Op] constants. On the second, [Streams]
// carries HTTP routes and outbound connections, each with its own flow control.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
)

// protocolVersion is the protocol that this package speaks. It changes only if old peers could not follow:
// operations and fields may be added within a version.
const protocolVersion = 1

// Op says what a call asks for.
type Op uint8

// The operations. Their numbers are part of the protocol. OpDeliver, OpCheckMessage and OpProgress go
// from plugin to host, and the others from host to plugin.
//
// An event is packed; see [Pack]. Its first part is its JSON. Further parts replace, in this order and as far
// as they go, its arguments, its result's structured content, and the text of each part of that result.
const (
	OpInit       Op = 1  // Init -> Bindings
	OpPing       Op = 2  // nothing -> nothing
	OpOffer      Op = 3  // Offer -> Offered
	OpCallTool   Op = 4  // head: session and tool, body: arguments -> head: a ResultForm, body: the result
	OpEndSession Op = 5  // head: the session, and no name -> nothing
	OpHook       Op = 6  // head: the hook's name, body: an event -> its verdict
	OpStart      Op = 7  // Unit -> nothing
	OpStop       Op = 8  // Unit -> nothing
	OpSend       Op = 9  // sdk.OutboundMessage -> Sent
	OpStatus     Op = 10 // Unit -> []sdk.AccountStatus
	OpDeliver    Op = 11 // head: a ticket, body: sdk.InboundMessage -> Accepted
	OpDelivered  Op = 12 // head: the ticket, body: why it failed, if it did -> nothing
	OpDescribe   Op = 13 // a session's number -> the Shape of each of its tools' inputs
	OpObserve    Op = 14 // head: nanoseconds for each event and the hook's name, body: packed events -> the error, or "", of each taken

	OpCallWatchedTool Op = 15 // OpCallTool with a ticket before its head, for a plugin whose Bindings have Progress
	OpProgress        Op = 16 // head: that ticket, body: Progress -> nothing
	OpCheckMessage    Op = 17 // sdk.InboundMessage -> Accepted, as OpDeliver would answer; nothing is queued
)

// Message is the payload of a call or of its reply. The short Head routes it,
// so that a large Body passes through without being parsed again.
type Message struct{ Head, Body []byte }

// Init tells a plugin who it is.
type Init struct {
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Version  string          `json:"version"`
	Config   json.RawMessage `json:"config"`
	StateDir string          `json:"stateDir"`
	// Routes maps each declared route to its ServeMux pattern.
	Routes map[string]string `json:"routes,omitempty"`
	// MaxPayload is the largest result that the host takes, in bytes.
	MaxPayload int `json:"maxPayload"`
}

// Bindings is all that a plugin registered, repeats included.
type Bindings struct {
	Tools    []ToolBinding    `json:"tools,omitempty"`
	Channels []ChannelBinding `json:"channels,omitempty"`
	Hooks    []string         `json:"hooks,omitempty"`
	Routes   []string         `json:"routes,omitempty"`
	Services []string         `json:"services,omitempty"`
	// Problems are registrations that could not be used, such as one without a function.
	Problems []string `json:"problems,omitempty"`
	// Progress says that the plugin's SDK knows OpCallWatchedTool.
	Progress bool `json:"progress,omitempty"`
}

// ToolBinding is one name of a tool registration.
type ToolBinding struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional,omitempty"`
}

// ChannelBinding is one channel registration.
type ChannelBinding struct {
	ID string `json:"id"`
	// Passive channels have nothing to start or stop, and cannot send.
	Passive bool `json:"passive,omitempty"`
}

// Offer asks which of Names a session gets. It runs those of their factories that have not run for it.
type Offer struct {
	Session uint64      `json:"session"`
	Context ToolContext `json:"context"`
	Names   []string    `json:"names"`
}

// ToolContext is sdk.ToolContext without the config, which Init has carried.
type ToolContext struct {
	WorkspaceDir   string `json:"workspaceDir"`
	AgentDir       string `json:"agentDir"`
	AgentID        string `json:"agentId"`
	SessionKey     string `json:"sessionKey"`
	MessageChannel string `json:"messageChannel"`
	Sandboxed      bool   `json:"sandboxed"`
}

// Offered answers an Offer. A name in neither field was withheld by its factory.
type Offered struct {
	Names []string `json:"names,omitempty"`
	// Failed maps a name to its factory's error.
	Failed map[string]string `json:"failed,omitempty"`
}

// ResultForm says how to read the body of a tool's reply.
type ResultForm byte

// The forms of a result.
const (
	FormText   ResultForm = 't' // plain text
	FormJSON   ResultForm = 'j' // one JSON value
	FormResult ResultForm = 'r' // an sdk.Result
)

// Progress is how far a tool call has come.
type Progress struct {
	Done float64 `json:"done"`
	// Total is 0 if it is not known.
	Total   float64 `json:"total,omitempty"`
	Message string  `json:"message,omitempty"`
}

// Unit names a service or a channel.
type Unit struct {
	Channel bool   `json:"channel,omitempty"`
	ID      string `json:"id"`
}

func (u Unit) String() string {
	if u.Channel {
		return "channel " + u.ID
	}
	return "service " + u.ID
}

// Sent answers OpSend.
type Sent struct {
	ReceiveOnly bool `json:"receiveOnly,omitempty"`
}

// Accepted answers OpDeliver. OpDelivered follows unless the sender is not allowed.
type Accepted struct {
	NotAllowed bool `json:"notAllowed,omitempty"`
}

// RouteHeader names the route that the host matched and authenticated a request for.
const RouteHeader = "Openclaw-Route"

// NumberAndName makes the head of the operations that have both.
func NumberAndName(number uint64, name string) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(name)), number), name...)
}

// ParseNumberAndName undoes NumberAndName.
func ParseNumberAndName(head []byte) (number uint64, name []byte, err error) {
	if len(head) < 8 {
		return 0, nil, errors.New("the call's head is cut short")
	}
	return binary.BigEndian.Uint64(head), head[8:], nil
}
