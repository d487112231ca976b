package jsoncheck

import "testing"

func TestAShapeChecksNoFormatAndAddsNoDefault(t *testing.T) {
	shape, err := CompileShape([]byte(`{"required": ["id", "depth"], "properties": {
		"id": {"type": "string", "format": "uuid"}, "depth": {"type": "integer", "default": 2}, "odd": {"type": "string", "default": 5}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for args, valid := range map[string]bool{
		`{"id":"abc"}`: true, `{"id":"abc","more":[{}]}`: true, `{"id":1}`: false, `{}`: false, `{"id":"a","depth":"deep"}`: false,
	} {
		if got, err := shape.CheckArguments([]byte(args)); (err == nil) != valid || valid && string(got) != args {
			t.Errorf("%s gave %s, %v", args, got, err)
		}
	}
}
