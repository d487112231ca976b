package jsoncheck

import (
	"fmt"
	"math/rand"
	"reflect"
	"strings"
	"testing"
)

func (g generator) plainSchema(depth int) string {
	keywords := []string{g.pick(`"title":""`, `"type":"integer"`, `"type":"number"`, `"type":["string","null"]`, `"type":["integer","number"]`, `"type":["object","array","boolean"]`),
		g.pick(`"description":""`, `"description":""`, `"minimum":1`, `"maximum":0.5`, `"exclusiveMinimum":1`, `"exclusiveMaximum":2`, `"maximum":1e30`,
			`"minLength":2`, `"maxLength":1`, `"minItems":1`, `"maxItems":1`, `"default":1`, `"pattern":"^a"`, `"required":["a"]`, `"additionalProperties":false`,
			`"additionalProperties":true`, `"additionalProperties":{"type":"integer"}`, `"additionalProperties":{"properties":{"a":{"default":1}}}`)}
	if depth > 0 {
		keywords = append(keywords, g.pick(`"items":`+g.plainSchema(depth-1),
			fmt.Sprintf(`"properties":{"a":%s,%s:%s,"ab":{}}`, g.plainSchema(depth-1), g.pick(`"b"`, `"b"`, `"b"`, `"A"`), g.plainSchema(depth-1))))
	}
	return "{" + strings.Join(keywords, ",") + "}"
}

func TestScreenAgreesWithTheFullCheck(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewSource(1))}
	passed := 0
	for range 3000 {
		text := fmt.Sprintf(`{"properties":{"a":%s,"z":%s}%s}`, g.plainSchema(g.Intn(3)), g.plainSchema(1), g.pick("", "", "", `,"required":["z"]`))
		p := mustCompile(t, text).shared
		for range 30 {
			args := g.pick(`{"a":`+g.value(2)+"}", `{"a":`+g.value(2)+`, "z":`+g.value(0)+" }\n", "{ }", g.value(1), `{"b":`+g.value(2)+"}")
			if spoil := [][2]string{{`"b"`, `"a"`}, {`"b"`, `"A"`}, {`"ab"`, `"\u0061"`}, {`,`, ``}, {`:`, `,`}, {`}`, `}}`}, {`]`, `,]`}, {`2`, `2e999`},
				{`2`, `-99999999999999999999`}, {`"a@`, "\"\xff"}, {`"ab"`, `"é"`}}; g.Intn(2) == 0 {
				change := spoil[g.Intn(len(spoil))]
				args = strings.Replace(args, change[0], change[1], 1)
			}
			result := p.screen([]byte(args))
			if result == nil {
				continue
			}
			passed++
			want, err := decode([]byte(args), MaxDepth, true)
			_, problems := p.run(p.nodes[0], &want, true)
			if got, _ := Decode(result); err != nil || len(problems) > 0 || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s\nmade %s of %s, but the full check gives %s (%v, %v)", text, result, args, Encode(want), err, problems)
			}
		}
	}
	if passed < 10_000 {
		t.Errorf("only %d passed the screen", passed)
	}
}
