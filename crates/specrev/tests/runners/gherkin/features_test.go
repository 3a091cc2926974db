// The recorded reports of godog come from `go test` with this file, and godog 0.15.1.
package fees

import (
	"fmt"
	"testing"

	"github.com/cucumber/godog"
)

func steps(scenario *godog.ScenarioContext) {
	fee := 0
	scenario.Step(`^a loan$`, func() {})
	scenario.Step(`^it is (\d+) days late$`, func(days int) { fee = days * 25 })
	scenario.Step(`^the fee is waived$`, func() error { return godog.ErrPending })
	scenario.Step(`^the fee is (\d+)$`, func(expected int) error {
		if fee != expected {
			return fmt.Errorf("the fee is %d", fee)
		}
		return nil
	})
}

func TestFeatures(t *testing.T) {
	options := godog.Options{Format: "junit:godog.xml,cucumber:godog.json", Tags: "~@later"}
	if (godog.TestSuite{ScenarioInitializer: steps, Options: &options}).Run() != 0 {
		t.Fail()
	}
}
