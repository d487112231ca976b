package redact

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func marshal(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func TestEncodedSecrets(t *testing.T) {
	const secret = `p@ss "wörd"/<a&b>+?~~\1`
	r := New([]string{secret})
	for text, want := range map[string]string{
		"token " + secret + ".":                           "token [redacted].",
		marshal(secret):                                   `"[redacted]"`,
		marshal(marshal(secret)):                          `"\"[redacted]\""`,
		fmt.Sprintf("%q %+q %x", secret, secret, secret):  `"[redacted]" "[redacted]" [redacted]`,
		"?" + url.Values{"key": {secret}}.Encode():        "?key=[redacted]",
		"/bot" + url.PathEscape(secret):                   "/bot[redacted]",
		(&url.URL{Path: "/bot" + secret}).String():        "/bot[redacted]",
		url.UserPassword("me", secret).String():           "me:[redacted]",
		base64.StdEncoding.EncodeToString([]byte(secret)): "[redacted]",
		base64.URLEncoding.EncodeToString([]byte(secret)): "[redacted]",
		"nothing here":                                    "nothing here",
	} {
		if got := r.String(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestBasicAuthenticationAtEveryAlignment(t *testing.T) {
	r := New([]string{"correct-horse-battery"})
	for _, user := range []string{"a", "ab", "abc"} {
		got := r.String(base64.StdEncoding.EncodeToString([]byte(user + ":correct-horse-battery")))
		if before, after, found := strings.Cut(got, Mask); !found || len(before) > 6 || len(after) > 3 {
			t.Errorf("user %s: got %s", user, got)
		}
	}
}

func TestThePasswordOfADSN(t *testing.T) {
	for _, c := range [][3]string{
		{"postgres://me:s3cr3t%2Fword@db/app", "bad password s3cr3t/word, or s3cr3t%2Fword", "bad password [redacted], or [redacted]"},
		{"postgres://db/app?user=me&password=s3cr3t-word&x=y", "got s3cr3t-word", "got [redacted]"},
		{`host=db password='it\'s a secret' user=me`, "got it's a secret", "got [redacted]"},
		{"Server=db;Password=s3cr3t-word;User=me", "got s3cr3t-word", "got [redacted]"},
		{"me:s3cr3t-word@tcp(db:3306)/app", "got s3cr3t-word", "got [redacted]"},
		{"rediss://:s3cr3t-word@db", "AUTH s3cr3t-word", "AUTH [redacted]"},
		{
			"postgres://postgres:postgres@db/postgres",
			"postgres 16 at postgres://postgres:postgres@db:5432, user=postgres password=postgres",
			"postgres 16 at postgres://postgres:[redacted]@db:5432, user=postgres password=[redacted]",
		},
		{"host=db password=pw", "pw in me:pw@db", "pw in me:[redacted]@db"},
		{"https://example.com:8443/a-long-path@2", "8443/a-long-path", "8443/a-long-path"},
	} {
		if got := New([]string{c[0]}).String(c[1]); got != c[2] {
			t.Errorf("with the secret %s: got %q, want %q", c[0], got, c[2])
		}
	}
}

func TestOverlappingSecretsLeaveNoPiece(t *testing.T) {
	if got := New([]string{"abcdef", "defghi", "cd", ""}).String("1abcdefghi2"); got != "1[redacted]2" {
		t.Error(got)
	}
}

func TestJSONStaysValid(t *testing.T) {
	r := New([]string{"ntoken", `a"b`, "4711", "true"})
	const document = `{"k" : "\ntoken", "a\"b": ["x a\"b y", -47110, true, 1.50], "z":"ntoken"}`
	const want = `{"k" : "\ntoken", "[redacted]": ["x [redacted] y", "[redacted]", true, 1.50], "z":"[redacted]"}`
	if got := r.JSON([]byte(document)); string(got) != want {
		t.Errorf("got %s", got)
	}
	if got := r.JSON([]byte(`{"a": ntoken`)); string(got) != `{"a": [redacted]` {
		t.Errorf("broken JSON became %s", got)
	}
}

func TestErrorKeepsItsCause(t *testing.T) {
	err := New([]string{"hunter2"}).Error(fmt.Errorf("hunter2: %w", fs.ErrNotExist))
	if err.Error() != "[redacted]: file does not exist" || !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func lines(r *Redactor, writes ...string) (got []string) {
	w := r.Lines(func(line string) { got = append(got, line) })
	for _, text := range writes {
		_, _ = w.Write([]byte(text))
	}
	w.Close()
	return got
}

func TestLinesHoweverTheyAreWritten(t *testing.T) {
	const key = "{\r\n  first-half\r\n  second-half\r\n}\r\n"
	r := New([]string{"hunter2", key})
	want := []string{"a [redacted] b", "", "key {", "  [redacted]", "  [redacted]", "}", "last [redacted]"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var writes []string
		for rest := "a hunter2 b\n\nkey " + key + "last hunter2"; rest != ""; {
			n := min(len(rest), 1+random.IntN(9))
			writes, rest = append(writes, rest[:n]), rest[n:]
		}
		if got := lines(r, writes...); !slices.Equal(got, want) {
			t.Fatalf("%q became %q", writes, got)
		}
	}
}

func TestSecretAcrossTheCutOfALongLine(t *testing.T) {
	padding := strings.Repeat(".", maxLine-3)
	got := lines(New([]string{"hunter2"}), padding, "hunter2", padding, "\nnext\n")
	if !slices.Equal(got, []string{padding + "[redacted] [cut at 64 KiB]", "next"}) {
		t.Errorf("the line ends in %q", got[0][len(padding):])
	}
}

func TestAStreamIsMaskedHoweverItIsRead(t *testing.T) {
	r := New([]string{"abcab", "cabbage", "db://me:pw@host"})
	pieces := []string{"abcab", "cab", "bage", "a", ":", "pw", "@", " ", "some other text that is longer than any of the secrets' forms"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var text string
		var reads []io.Reader
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		for rest := text; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 9))
			reads, rest = append(reads, strings.NewReader(rest[:n])), rest[n:]
		}
		if got, err := io.ReadAll(r.Reader(io.MultiReader(reads...))); err != nil || string(got) != r.String(text) {
			t.Fatalf("%q gave %q and %v, want %q", text, got, err, r.String(text))
		}
	}
}

func TestAStreamIsNotHeldBack(t *testing.T) {
	event := "data: hello\n\n"
	got, _ := io.ReadAll(New([]string{"secret"}).Reader(io.MultiReader(strings.NewReader(event+"sec"), iotest.ErrReader(io.ErrNoProgress))))
	if string(got) != event {
		t.Errorf("before the stream ended, it gave %q", got)
	}
}

func TestNoSecrets(t *testing.T) {
	r := New([]string{"", " \n"})
	if got := lines(r, r.String("a b\n"), string(r.JSON([]byte("1")))); !slices.Equal(got, []string{"a b", "1"}) {
		t.Error(got)
	}
}
