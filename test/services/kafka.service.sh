# Kafka: one broker in KRaft mode.

start_kafka() {
  "$here/install" kafka
  local broker=127.0.0.1:$(free_port 19092) controller=127.0.0.1:$(free_port 19192)
  local java=(java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true
    -Djava.io.tmpdir="$PWD" -cp "$tools/kafka/lib/*")

  cat "$here/kafka.properties" - >server.properties <<END
listeners=PLAINTEXT://$broker,CONTROLLER://$controller
controller.quorum.voters=1@$controller
broker.session.timeout.ms=120000
END
  "${java[@]}" kafka.tools.StorageTool format --config server.properties --cluster-id ZGF5Ym9vay10ZXN0cy0wMQ >format.log 2>&1 || {
    tail -n 30 format.log >&2
    exit 1
  }
  spawn broker "${java[@]}" kafka.Kafka server.properties
  await grep -q 'Kafka Server started' broker.log
  echo "export DAYBOOK_TEST_KAFKA=$broker" >env
}
