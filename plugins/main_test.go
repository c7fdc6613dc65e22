package plugins_test

import (
	"testing"

	"github.com/tcdispatch/tcdispatch/plugins/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, main) }
