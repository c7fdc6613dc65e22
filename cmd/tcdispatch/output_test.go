package main

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestErrorsAreHarmless(t *testing.T) {
	t.Parallel()
	err := errors.Join(errors.New("the dataset \x1b[2J is locked"), errors.New("refused ticket=abc123"))
	assert.Equal(t, "the dataset \\x1b[2J is locked\nrefused ticket=***", harmless(err))
}
