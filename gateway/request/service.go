package request

import (
	"fmt"
	"strings"
)

// Service names a kind of translation, such as SIEMENS/tozipfile.
type Service struct {
	Provider string
	Name     string
}

// ParseService reads PROVIDER/service.
func ParseService(text string) (Service, error) {
	provider, name, _ := strings.Cut(text, "/")
	if provider == "" || name == "" {
		return Service{}, fmt.Errorf("%q is not of the form PROVIDER/service", text)
	}
	return Service{provider, name}, nil
}

func (s Service) String() string { return s.Provider + "/" + s.Name }

// MarshalText makes a Service one string in JSON, as a value or as a key.
func (s Service) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText undoes MarshalText.
func (s *Service) UnmarshalText(text []byte) error {
	s.Provider, s.Name, _ = strings.Cut(string(text), "/")
	return nil
}
