# OpenSearch: one node, without security.

start_opensearch() {
  "$here/install" opensearch
  local port=$(free_port 19200)

  cat >opensearch.yml <<END
path.home: $PWD
node.name: test
cluster.name: daybook-test
discovery.type: single-node
network.host: 127.0.0.1
http.port: $port
http.type: netty4
transport.port: $(free_port 19300)
transport.type: netty4
cluster.routing.allocation.disk.threshold_enabled: false
indices.breaker.total.use_real_memory: false
END
  spawn node java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true \
    -Djava.io.tmpdir="$PWD" -Djava.locale.providers=SPI,COMPAT -cp "$tools/opensearch/lib/*" "$here/SearchNode.java"
  await grep -q 'The node is ready' node.log
  echo "export DAYBOOK_TEST_SEARCH=http://127.0.0.1:$port" >env
}
