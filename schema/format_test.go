package schema

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"math/rand"
	"os"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/openclaw-go/openclaw/schema/internal/cueschema"
	"github.com/openclaw-go/openclaw/schema/jsoncheck"
)

var update = flag.Bool("update", false, "write manifest.schema.json")

func manifestDefinition(t *testing.T) cue.Value {
	t.Helper()
	v := cuecontext.New().CompileBytes(Definition(), cue.Filename("manifest.cue")).LookupPath(cue.ParsePath("#Manifest"))
	if v.Err() != nil {
		t.Fatal(v.Err())
	}
	return v
}

func TestJSONSchemaIsCurrent(t *testing.T) {
	tree, refusals := cueschema.Convert(manifestDefinition(t))
	if len(refusals) > 0 {
		t.Fatal(refusals)
	}
	tree["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	var want bytes.Buffer
	if err := json.Indent(&want, append(jsoncheck.Encode(tree), '\n'), "", "  "); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("manifest.schema.json", want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(want.Bytes(), JSONSchema()) {
		t.Error("manifest.schema.json is out of date: run go generate ./schema")
	}
}

const everyKey = `{"$schema":"s","apiVersion":"openclaw.plugin/v1","id":"demo","name":"Demo","version":"1.2.0-rc.1+b","description":"d","license":"MIT","source":"s",
	"configSchema":{"type":"object","properties":{"dir":{}}},"secrets":["token"],
	"tools":{"t":{"description":"d","optional":true,"enabledByDefault":false,"readOnly":true,"inputSchema":{"type":"object"}},
		"u":{"title":"U","destructive":false,"timeout":"2m","outputSchema":{"type":"object"}}},
	"channels":{"c":{"label":"C","chatTypes":["direct","group"],"textChunkLimit":1}},
	"hooks":{"before_tool_call":{"may":"rewrite","priority":1,"tools":["a*"],"timeout":"5s"},"message_sending":{"may":"block"},"after_tool_call":{},"agent_end":{"priority":-1}},
	"withdrawn":{"0.9.0":"w"},"deprecated":"d",
	"routes":{"r":{"method":"GET","path":"/a","auth":"plugin"}},"services":{"s":{"description":"d"}},
	"permissions":{"network":["a.example"],"workspace":"read","files":[{"path":"${config.dir}","access":"write"}],"memoryMiB":64}}`

// mutate drops, replaces or adds one value somewhere in tree.
func mutate(r *rand.Rand, tree any) any {
	values := []any{nil, true, "", "a", "A b", "a-", "1.0.0", "01.0.0", "5s", "/", "block", "write", "group", "POST", "object", strings.Repeat("a", 65),
		json.Number("0"), json.Number("-1"), json.Number("16"), json.Number("1.5"), json.Number("4294967296"), []any{}, []any{"direct"}, map[string]any{}}
	value := values[r.Intn(len(values))]
	switch v := tree.(type) {
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		switch roll := r.Intn(10); {
		case roll == 0 || len(keys) == 0:
			v[[]string{"may", "tools", "path", "type", "session_end", "x", "a.b", ""}[r.Intn(8)]] = value
		case roll <= 2:
			delete(v, keys[r.Intn(len(keys))])
		default:
			key := keys[r.Intn(len(keys))]
			v[key] = mutate(r, v[key])
		}
	case []any:
		if len(v) == 0 || r.Intn(4) == 0 {
			return append(v, value)
		}
		v[0] = mutate(r, v[0])
	default:
		return value
	}
	return tree
}

// The CUE definition, the JSON Schema as we read it, and that schema as an editor's validator
// reads it, give one verdict; the first two also give the same defaults.
func TestDefinitionAndJSONSchemaAgree(t *testing.T) {
	definition := manifestDefinition(t)
	editor, err := jsonschema.CompileString("manifest.schema.json", string(JSONSchema()))
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewSource(1))
	verdicts := map[bool]int{}
	for range 1500 {
		tree, _ := jsoncheck.Decode([]byte(everyKey))
		for range r.Intn(4) {
			tree = mutate(r, tree)
		}
		text := jsoncheck.Encode(tree)
		unified := definition.Unify(cuecontext.New().CompileBytes(text))
		cueErr := unified.Validate(cue.Concrete(true))
		editorErr := editor.Validate(tree)
		ours, err := format().Check(text)
		if verdicts[err == nil]++; (err == nil) != (cueErr == nil) || (err == nil) != (editorErr == nil) {
			t.Fatalf("%s\nCUE: %v\nJSON Schema: %v\neditor: %v", text, cueErr, err, editorErr)
		}
		if err == nil {
			filled, _ := unified.MarshalJSON()
			if want, _ := jsoncheck.Decode(filled); !bytes.Equal(ours, jsoncheck.Encode(want)) {
				t.Fatalf("defaults differ:\nCUE: %s\nJSON Schema: %s", jsoncheck.Encode(want), ours)
			}
		}
	}
	if verdicts[true] < 300 || verdicts[false] < 300 {
		t.Errorf("too one-sided to show agreement: %v", verdicts)
	}
}

func TestGoTypesHoldEveryKey(t *testing.T) {
	m, err := Parse([]byte(everyKey))
	if err != nil {
		t.Fatal(err)
	}
	filled, _ := format().Check([]byte(strings.Replace(everyKey, `"$schema":"s",`, "", 1)))
	if !bytes.Equal(m.Canonical(), filled) || m.Permissions.MemoryMiB != 64 {
		t.Errorf("got %s\nwant %s", m.Canonical(), filled)
	}
	if m, _ := Parse([]byte(jsonHead + `"name":"x"}`)); m.Permissions.MemoryMiB != DefaultMemoryMiB {
		t.Errorf("the format's default memory is %d", m.Permissions.MemoryMiB)
	}
}

func TestCheckIDAgreesWithTheFormat(t *testing.T) {
	for _, id := range []string{"", "a", "1password", "a--b", "-a", "a-", "A", "a_b", "a.b", "..", "é", "a\n", strings.Repeat("a", 64), strings.Repeat("a", 65)} {
		problems := format().CheckTree(map[string]any{"apiVersion": APIVersion, "id": id, "version": "1.0.0", "description": "d"})
		if err := CheckID(id); (err == nil) != (len(problems) == 0) {
			t.Errorf("%q: %v, but the format says %v", id, err, problems)
		}
	}
}
