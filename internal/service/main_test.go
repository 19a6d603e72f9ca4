package service_test

import (
	"testing"

	"daybook/test/helpers/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }
