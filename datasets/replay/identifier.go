package replay

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ctxbench/internal/memo"
)

// The lengths of identifiers, in characters.
const (
	shortestCode = 5
	shortestName = 8
	longest      = 256 // beyond which it is data
)

// joiners may stand between the words of one identifier.
const joiners = "./-@"

var (
	camelCase = wordPattern(`\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}{2}`)
	// ordinary words with a number, such as python3, utf-8 and 250ms, are known without being seen.
	ordinary = wordPattern(`^(\p{L}\p{Ll}+-?\d{1,3}|[\d.,-]+\p{Ll}{1,3})$`)
	// incidental is a colour, a comment or a printed label, none of which has to be right.
	incidental = regexp.MustCompile(`(?m)#[[:xdigit:]]{6}\b|(^|\s)(#|//) .*|\b(print|console\.log)\(f?"[^"{]*`)
	// imports name a library's public interface.
	imports = regexp.MustCompile(`(?m)^[ \t]*(import|from \S+ import) .*`)
	// code is an id such as HAT136, a1b2c3d or card_7815826, and not a name such as float64 or test_v2.
	code      = wordPattern(`^[^./]*(\d{3}|\d\pL+\d)[^./]*$|^[A-Z\d-]+$|^\w+-\w+\.\d+$`)
	extension = wordPattern(`^\.(py[ix]?|ipynb|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|scala|php|cs|[ch](pp|c)?|exs?|heex|erl|hs|lua|dart|zig|vue|svelte|sh|sql|s?css|html?|xml|jsonl?|ya?ml|toml|ini|cfg|conf|mdx?|rst|tex|txt|csv|tf|proto)$`)
	// bareCode is an id of capitals alone, or of digits alone.
	bareCode = wordPattern(`^(\p{Lu}+|\d+)$`)
)

// wordPattern returns the test of a pattern for short texts, which recur.
func wordPattern(pattern string) func(string) bool {
	return memo.Func(1<<20, regexp.MustCompile(pattern).MatchString)
}

// endsWord reports whether r ends a word. Scripts that join a word to the
// next without a space, as Chinese and Korean do, stay out of identifiers.
func endsWord(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	}
	return !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic)
}

// identifiersUsed returns the identifiers in an action, and for each whether it is a symbol in code.
// The others are paths, ids and whole arguments.
func identifiersUsed(a *action) map[string]bool {
	ids := map[string]bool{}
	texts := a.texts("")
	for _, s := range texts {
		addIdentifiers(ids, s)
	}
	for _, value := range texts {
		if n := utf8.RuneCountInString(value); len(a.Calls) > 0 && n >= shortestCode && n <= longest {
			// Only as a whole argument can a bare code be told from a word or an amount.
			if bareCode(value) || isIdentifier(value) && !strings.ContainsFunc(value, endsToken) {
				ids[strings.Trim(value, joiners)] = false
			}
		}
	}
	return ids
}

// addIdentifiers adds those in one text of an action.
func addIdentifiers(ids map[string]bool, s string) {
	imported := ""
	if strings.Contains(s, "import ") {
		imported = strings.Join(imports.FindAllString(s, -1), "\n")
	}
	used := memo.Local(1<<20, func(name string) bool { return !declares(s, name) && !holds(imported, name) })
	for token := range tokens(withoutIncidental(s)) {
		switch {
		case !isIdentifier(token) || holds(imported, token):
		case isFile(token) || strings.Count(token, "/") > 1 || strings.Contains(token, "@") || isCode(token):
			ids[token] = false
		default:
			for name := range wordsOf(token) {
				if isIdentifier(name) && used(name) {
					ids[name] = true
				}
			}
		}
	}
}

// withoutIncidental gives the slow pattern only the lines that it can match, unless a printed label may span lines.
func withoutIncidental(s string) string {
	if containsAny(s, "print(", "console.log(") {
		return incidental.ReplaceAllString(s, " ")
	}
	var rest strings.Builder
	for line := range strings.Lines(s) {
		if containsAny(line, "#", "// ") {
			line = incidental.ReplaceAllString(line, " ")
		}
		rest.WriteString(line)
	}
	return rest.String()
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func isCode(token string) bool {
	return (strings.ContainsFunc(token, unicode.IsDigit) || !strings.ContainsFunc(token, unicode.IsLower)) && code(token)
}

func endsToken(r rune) bool { return endsWord(r) && !strings.ContainsRune(joiners, r) }

var endsWordByte, endsTokenByte = asciiTable(endsWord), asciiTable(endsToken)

func asciiTable(f func(rune) bool) (table [utf8.RuneSelf]bool) {
	for c := range table {
		table[c] = f(rune(c))
	}
	return table
}

func wordsOf(s string) iter.Seq[string] { return fields(s, &endsWordByte) }

// fields splits s at the ASCII of a table, and at other characters that end a word. Every byte of a log passes through it.
func fields(s string, ends *[utf8.RuneSelf]bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start, i := 0, 0; start < len(s); {
			for i < len(s) && s[i] < utf8.RuneSelf && !ends[s[i]] {
				i++
			}
			size := 1
			if i < len(s) && s[i] >= utf8.RuneSelf {
				var r rune
				if r, size = utf8.DecodeRuneInString(s[i:]); !endsWord(r) {
					i += size
					continue
				}
			}
			if i > start && !yield(s[start:i]) {
				return
			}
			i += size
			start = i
		}
	}
}

// tokens yields the words of s, with those that a joiner connects as one.
func tokens(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range fields(s, &endsTokenByte) {
			if !yield(strings.Trim(token, joiners)) {
				return
			}
		}
	}
}

func isFile(token string) bool { return extension(path.Ext(token)) }

func isIdentifier(token string) bool {
	n := utf8.RuneCountInString(token)
	switch {
	case n < shortestCode || n > longest || !strings.ContainsFunc(token, unicode.IsLetter):
		return false
	case strings.ContainsFunc(token, unicode.IsDigit):
	case n < shortestName || !isCompound(token):
		return false
	}
	return !ordinary(token)
}

// isCompound reports whether a token is written as a path or a symbol.
func isCompound(token string) bool {
	return strings.ContainsAny(token, "_./") || strings.ContainsFunc(token[1:], unicode.IsUpper) && camelCase(token)
}
