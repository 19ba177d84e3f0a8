package datafile

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestJSONTextIsReadAsByTheStandardDecoderWhereverReadsEnd(t *testing.T) {
	parts := []string{"a", "é", "[", "NaN", `\\`, `\"`, `\n`, `\/`, `\u0041`, `\ud83d`, `\ude00`}
	rapid.Check(t, func(t *rapid.T) {
		literal := `"` + strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "parts"), "") + `"`
		var want string
		if err := json.Unmarshal([]byte(literal), &want); err != nil {
			t.Fatal(err)
		}
		line := 0
		for n, err := range jsonValues("f", iotest.OneByteReader(strings.NewReader(literal+"\n"+literal+"\nNaN")), true) {
			line++
			if got, _ := n.Text(); err != nil || n.Line() != line || line < 3 && got != want {
				t.Fatalf("value %d is %q on line %d, want %q; %v", line, got, n.Line(), want, err)
			}
		}
		if line != 3 {
			t.Fatalf("%d values, want 3", line)
		}
	})
}

func TestAMappingWithManyKeysFindsEachAndRefusesARepeat(t *testing.T) {
	var pairs []string
	for n := range 2 * mostSearchedKeys {
		pairs = append(pairs, `"`+strings.Repeat("k", n)+`":"`+strings.Repeat("v", n)+`"`)
	}
	for record := range jsonValues("f", strings.NewReader("{"+strings.Join(pairs, ",")+`,"k":1}`), true) {
		m := record.Mapping()
		for n, key := range m.Keys() {
			if got := m.Text(key); got != strings.Repeat("v", n) {
				t.Errorf("key %d has %q", n, got)
			}
		}
		if err := m.Err(); len(m.Keys()) != len(pairs) || m.Has("other") || err == nil || !strings.Contains(err.Error(), `"k" is given twice`) {
			t.Errorf("%d keys; %v", len(m.Keys()), err)
		}
	}
}

func TestNodesAreEqualHoweverTheirTextIsWritten(t *testing.T) {
	first, _ := ParseJSON("f", []byte(`{"a":["é",1]}`))
	for text, want := range map[string]bool{
		`{"\u0061": ["\u00e9", 1]}`: true, `{"a":["é","1"]}`: false, `{"b":["é",1]}`: false, `{"a":["e",1]}`: false, `{"a":["é"]}`: false,
	} {
		if other, err := ParseJSON("f", []byte(text)); err != nil || first.Equal(other) != want {
			t.Errorf("%s: want %v; %v", text, want, err)
		}
	}
}
