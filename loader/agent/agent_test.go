package agent

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/internal/hosttest"
	"github.com/openclaw-go/openclaw/sdk"
)

// chat is a channel that has the tool obey, and not the tool secret.
type chat struct{ *hosttest.Rig }

func openChat(t *testing.T, config string) chat {
	r := hosttest.New(t, "channels: {chat: {allowFrom: [ada], tools: [obey]}}\n"+config)
	r.Options.Agent = Agent{}
	r.Open(r.Specimen("a", "tool:obey tool:secret channel:chat hook:before_prompt_build hook:before_tool_call"))
	r.Check(r.Host.Start(loader.StartOptions{}))
	return chat{r}
}

// say returns what is sent back, or else why nothing is.
func (c chat) say(chatType sdk.ChatType, text string) string {
	c.Helper()
	before := len(c.Journal())
	args, err := json.Marshal(map[string]any{"do": "deliver", "messages": []sdk.InboundMessage{
		{Channel: "chat", SenderID: "ada", ChatID: "room", ChatType: chatType, Text: text},
	}})
	c.Check(err)
	result, err := c.Host.Session(loader.SessionOptions{}).Call(c.Context(), "secret", args)
	c.Check(err)
	if _, sent, ok := strings.Cut(c.Journal()[before:], "a send room "); ok {
		return strings.TrimSuffix(sent, "\n")
	}
	return "nothing: " + result.Text()
}

func TestCommands(t *testing.T) {
	c := openChat(t, "")
	for text, want := range map[string]string{
		`/obey do=repeat text=a times=3`:          "aaa",
		" /obey@some_bot\ndo=repeat  text=“a b” ": "a ba b",
		`/obey {"do":"repeat","text":"c"}`:        "cc",
		`/obey do=repeat`:                         "Done.",
		`/obey do=image`:                          "a dot\n(image/png, 2 bytes)",
		`/obey do=repeat text=é times=100000`:     "é\n(cut at 64 KiB of 195)",
		`/obey do=leak`:                           "Error: refused",
		`/obey times=many`:                        "Error: invalid arguments for obey",
		`/obey text=forbidden`:                    "it says forbidden",
		`/obey text=a b`:                          `Error: "b" is not key=value`,
		`/obey text="a b`:                         "no closing quote",
		`/secret`:                                 `Error: channel chat has no tool "secret"`,
		`/start`:                                  "The tools:\n/obey - Obeys.",
		`hello`:                                   "The tools:\n/obey - Obeys.",
	} {
		c.Has(c.say(sdk.ChatDirect, text), want)
	}
	c.Lacks(c.say(sdk.ChatDirect, "/help"), "secret")
	c.Has(c.say(sdk.ChatGroup, "hello"), "nothing: ", "nil")
}

func TestQuoting(t *testing.T) {
	for text, want := range map[string][]string{
		`a=it's b='it's me' c=""`:   {"a=it's", "b=it's me", "c="},
		`a=‘don’t go’ b=„so“ c=«x»`: {"a=don’t go", "b=so", "c=x"},
		`a=C:\dir b="C:\my dir" c=`: {`a=C:\dir`, `b=C:\my dir`, "c="},
		`a=x=y b=#1 c=["x"]`:        {"a=x=y", "b=#1", `c=["x"]`},
	} {
		if got, err := splitPairs(text); !slices.Equal(got, want) {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a \n\\\"'=“é"))).Draw(t, "value")
		if got, err := splitPairs(`k="` + escape.Replace(value) + `" z=1`); !slices.Equal(got, []string{"k=" + value, "z=1"}) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

// withModel opens a chat whose model gives answers in turn, each "STATUS BODY", and then repeats the last.
func withModel(t *testing.T, answers ...string) (c chat, requests chan string) {
	requests = make(chan string, 100)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var status int
		answer := answers[min(len(requests), len(answers)-1)]
		_, _ = fmt.Sscan(answer, &status)
		requests <- fmt.Sprint(r.URL.Path, " ", r.Header.Get("Authorization"), " ", string(body))
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer[4:])
	}))
	t.Cleanup(model.Close)
	return openChat(t, "agents: {main: {model: {url: '"+model.URL+"/v1/', name: tiny, apiKey: key-of-the-model,"+
		" params: {reasoning_effort: none, temperature: 0.2, stop: ['1']}}}}"), requests
}

func completion(message string) string { return `200 {"choices":[{"message":` + message + `}]}` }

var callsTools = completion(`{"role":"assistant","content":null,"reasoning":"hm","tool_calls":[
	{"id":"1","type":"function","function":{"name":"obey","arguments":"{\"do\":\"repeat\",\"text\":\"a\"}"}},
	{"id":"2","type":"function","function":{"name":"obey","arguments":{"do":"repeat","text":"b"}}},
	{"id":"3","type":"function","function":{"name":"obey","arguments":"{oops"}},
	{"id":"4","type":"function","function":{"name":"secret","arguments":""}}]}`)

func TestAModelCallsTheChannelsTools(t *testing.T) {
	c, requests := withModel(t, "429 slow down", callsTools, completion(`{"content":"All done."}`))
	c.Has(c.say(sdk.ChatDirect, "do it"), "All done.")
	first := <-requests
	c.Has(first, "/v1/chat/completions Bearer key-of-the-model", `"model":"tiny"`, `\n\nfrom a"`, `{"role":"user","content":"do it"}`,
		`"tools":[{"type":"function","function":{"name":"obey","description":"Obeys.","parameters":{"type":"object"`)
	c.Lacks(first, "secret")
	c.Has(<-requests, first)
	c.Has(<-requests, `"reasoning":"hm"`, `"type":"function"}`, `"content":"aa","tool_call_id":"1"`, `"content":"bb","tool_call_id":"2"`,
		"Error: invalid arguments", "Error: channel chat has no tool")
}

func TestAModelThatNeverStopsIsStopped(t *testing.T) {
	c, requests := withModel(t, callsTools)
	c.Has(c.say(sdk.ChatDirect, "do it"), "I stopped without an answer")
	if len(requests) != maxRounds {
		t.Errorf("the model was asked %d times", len(requests))
	}
}

func TestAFailingModelIsLoggedWithoutItsKey(t *testing.T) {
	for answer, want := range map[string]string{
		"401 bad key key-of-the-model": "the model answered 401 Unauthorized: bad key [redacted]",
		"503 overloaded":               "the model answered 503",
		"200 <html>":                   "no chat completion",
		"200 {}":                       "has no choices",
	} {
		c, _ := withModel(t, answer)
		c.Has(c.say(sdk.ChatDirect, "do it"), "Sorry, I could not answer")
		c.Has(c.Log.String(), want)
	}
}

func TestAnswersThatAreNotPlainText(t *testing.T) {
	choice := func(members string) string { return `200 {"choices":[{` + members + `}]}` }
	const apology = "Sorry, I could not answer that. The host's log says why."
	for _, c := range []struct{ answer, heard, logged string }{
		{completion(`{"content":null,"refusal":"I will not."}`), "I will not.", "it refused"},
		{choice(`"message":{"content":""},"finish_reason":"length"`), "(The answer was cut off at the model's length limit.)", "finish_reason: length"},
		{choice(`"message":{"content":"<think>Hm"},"finish_reason":"content_filter"`), "(The model's content filter stopped the answer.)", "content_filter"},
		{choice(`"message":{"content":""},"error":{"code":502,"message":"upstream died"}`), apology, "upstream died"},
		{`200 {"error":{"code":402,"message":"no credit for key-of-the-model"}}`, apology, "an error: no credit for [redacted]"},
		{completion(`{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"One"},{"type":"text","text":" two"}]}`), "One two", ""},
		{completion(`{"content":"\n<think>secret plan</think>\n\nUse <think> tags.","refusal":null}`), "Use <think> tags.", ""},
	} {
		chat, _ := withModel(t, c.answer)
		if heard := chat.say(sdk.ChatDirect, "do it"); heard != c.heard {
			t.Errorf("%s: the sender heard %q", c.answer, heard)
		}
		chat.Has(chat.Log.String(), c.logged)
	}
}

func TestWhatGoesBackToTheModelIsWellFormed(t *testing.T) {
	slips := completion(`{"tool_calls":[
		{"id":"1","function":{"name":"obey","arguments":"{oops"}},
		{"id":"2","function":{"name":"obey","arguments":{"do":"repeat","text":"b","times":"3"}}}]}`)
	c, requests := withModel(t, `200 {"error":{"code":429}}`, slips, completion(`{"content":"Done."}`))
	c.Has(c.say(sdk.ChatDirect, "do it"), "Done.")
	c.Has(<-requests, `"reasoning_effort":"none","stop":["1"],"temperature":0.2`)
	<-requests
	last := <-requests
	c.Has(last, `"arguments":"{}"`, `"arguments":"{\"do\":`, "Error: invalid arguments", `"content":"bbb"`)
	c.Lacks(last, "oops")
}
