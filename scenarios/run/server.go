package run

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"ctxbench/agents/llm/provider"
	"ctxbench/agents/llm/transport"
	"ctxbench/internal/secret"
)

// DefaultKeyEnv is the variable that holds the key, where nothing names another.
const DefaultKeyEnv = "OPENAI_API_KEY"

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

// A Server is where a model's requests go. The zero Server is OpenAI's.
type Server struct {
	BaseURL  string       // by default the provider's own
	Provider string       // by default it follows from BaseURL
	API      provider.API // by default the provider's
	Headers  map[string]string
	Body     string // a JSON object of extra fields for every request

	// KeyEnv names the variable that holds the key. Without it, a provider's own address gets
	// the key in that provider's variable, and any other address gets none unless SendDefaultKey is set.
	KeyEnv string
	// SendDefaultKey sends BaseURL the key in its provider's variable. A loopback server of no known provider gets DefaultKeyEnv.
	SendDefaultKey bool
}

// Normalized returns s with one spelling of its address and body, since reply keys depend on them.
func (s Server) Normalized() Server {
	s.BaseURL = strings.TrimRight(strings.TrimSpace(s.BaseURL), "/")
	if compact := new(bytes.Buffer); json.Compact(compact, []byte(s.Body)) == nil { // the client refuses a bad one
		s.Body = compact.String()
	}
	return s
}

// config returns the client's settings, with the key if there is one.
func (s Server) config(model string) (transport.Config, error) {
	profile, err := provider.Find(s.Provider, s.BaseURL)
	if err != nil {
		return transport.Config{}, err
	}
	if s.KeyEnv != "" && !variableName.MatchString(s.KeyEnv) { // the text is not repeated, since it may be a key
		return transport.Config{}, errors.New("--key-env takes the name of an environment variable, and not the key itself")
	}
	api, err := provider.ParseAPI(string(cmp.Or(s.API, profile.DefaultAPI(s.BaseURL))))
	if err != nil {
		return transport.Config{}, err
	}
	c := transport.Config{Profile: profile, API: api, Model: model, BaseURL: cmp.Or(s.BaseURL, profile.URL), Headers: s.Headers, KeyEnv: s.KeyEnv}
	if c.BaseURL == "" {
		return c, fmt.Errorf("the provider %s has no address of its own; add --base-url URL", profile.Name)
	}
	if s.Body != "" {
		c.Body = []byte(s.Body)
	}
	switch {
	case s.KeyEnv != "":
	case s.SendDefaultKey && profile.Generic() && transport.Loopback(c.BaseURL):
		c.KeyEnv = DefaultKeyEnv
	case s.SendDefaultKey || atOwnAddress(c):
		c.KeyEnv = profile.KeyEnv
	}
	c.Key = strings.TrimSpace(os.Getenv(c.KeyEnv))
	return c, nil
}

func atOwnAddress(c transport.Config) bool { return Origin(c.BaseURL) == Origin(c.Profile.URL) }

// Check reports why requests for a model cannot be sent: the key is missing, or offline forbids the address. It sends nothing.
func (s Server) Check(model string, offline bool) error {
	c, err := s.config(model)
	switch {
	case err != nil:
		return err
	case offline && !transport.Loopback(c.BaseURL):
		return fmt.Errorf("--offline allows loopback only, and %s is at %s", model, secret.SafeURL(c.BaseURL))
	case c.Key == "" && (s.KeyEnv != "" || c.KeyEnv != "" && s.BaseURL == ""):
		return fmt.Errorf("%s is not set, and %s at %s needs a key; set it, or name another server with --base-url", c.KeyEnv, model, Origin(c.BaseURL))
	}
	return nil
}

// A Remote is a model on another machine, which may charge for requests.
type Remote struct {
	Label  string
	Origin string // the scheme and the host; "" if each worker chooses them
	KeyEnv string // the variable whose key it gets; "" if it gets none
}

func (set modelSet) remotes() (remotes []Remote) {
	for _, label := range set.labels() {
		m := set[label]
		if c, _ := m.Server.config(m.Name); !m.IsMock() && !transport.Loopback(c.BaseURL) { // connect has reported any error
			r := Remote{Label: label, Origin: Origin(c.BaseURL)}
			if c.Key != "" {
				r.KeyEnv = c.KeyEnv
			}
			remotes = append(remotes, r)
		}
	}
	return remotes
}

// keyVariables returns the names of the variables that hold keys.
func (p *Plan) keyVariables() []string {
	keys := slices.Clone(p.Config.SecretVariables)
	for _, profile := range provider.All {
		keys = append(keys, profile.KeyEnv)
	}
	for _, m := range p.models {
		keys = append(keys, m.Server.KeyEnv)
	}
	return keys
}

// environment returns this process's environment without the variables that hold keys, for the programs that a run starts.
func (p *Plan) environment() []string {
	keys := p.keyVariables()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(keys, name)
	})
}

// strategyEnvironment also lacks the variables that hold a copy of a key, or of a credential in a server's
// address, headers or body. With one, a library could make calls that nothing meters.
func (p *Plan) strategyEnvironment() []string {
	secrets := p.proxied.secrets()
	for _, m := range p.models {
		secrets = secrets.With(m.Server.secrets())
	}
	for _, name := range p.keyVariables() {
		secrets = secrets.With(secret.NewRedactor(strings.TrimSpace(os.Getenv(name)), "", nil, nil))
	}
	return slices.DeleteFunc(p.environment(), func(entry string) bool { return secrets.Text(entry) != entry })
}

// secrets returns the redactor of what a server is sent besides its key.
func (s Server) secrets() secret.Redactor {
	header := http.Header{}
	for name, value := range s.Headers {
		header.Set(name, value)
	}
	return secret.NewRedactor("", s.BaseURL, header, []byte(s.Body))
}

// Origin returns the scheme and the host of a URL.
func Origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}
