package export

import (
	"strings"

	"ctxbench/internal/plainjson"
	"ctxbench/internal/secret"
	"ctxbench/results/journal"
)

// textsWithPlaceholder returns, as JSON, the questions, answers and patches that hold the mask's placeholder before they are masked.
func textsWithPlaceholder(f *journal.File) (given []string) {
	add := func(texts ...string) {
		for _, text := range texts {
			if strings.Contains(text, secret.Redacted) {
				given = append(given, plainjson.Text(text))
			}
		}
	}
	for _, q := range f.Questions {
		add(q.Text)
		add(q.Expect...)
	}
	for _, attempt := range f.Attempts {
		for _, e := range attempt.Events {
			if e.Answer == nil {
				continue
			}
			if add(e.Answer.Text); e.Answer.Work != nil {
				add(e.Answer.Work.Patch)
			}
		}
	}
	return given
}

// isMasked reports whether a record has the placeholder in a text that is not one of those given.
func isMasked(record any, given []string) bool {
	text := plainjson.Text(record)
	for _, same := range given {
		text = strings.ReplaceAll(text, same, "")
	}
	return strings.Contains(text, secret.Redacted)
}
