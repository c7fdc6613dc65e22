package pace

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRingsCountAsOneAndAnEndGivesItsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, bell := time.Now(), NewBell()
		bell.Ring()
		bell.Ring()
		assert.NoError(t, bell.Wait(t.Context(), time.Hour))
		assert.NoError(t, bell.Wait(t.Context(), time.Minute))
		assert.Equal(t, time.Minute, time.Since(began))

		cause := errors.New("cancelled by a user")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, cause)
		defer cancel()
		assert.Equal(t, cause, Sleep(ctx, time.Hour))
	})
}
