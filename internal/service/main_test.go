package service_test

import (
	"testing"

	"go.uber.org/goleak"

	"daybook/test/helpers/mysqltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(mysqltest.Tests{M: m}, goleak.IgnoreCurrent()) }
