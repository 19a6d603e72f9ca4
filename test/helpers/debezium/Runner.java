import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.Header;
import io.debezium.engine.format.JsonByteArray;
import io.debezium.engine.format.KeyValueHeaderChangeEventFormat;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Properties;
import java.util.function.Consumer;
import javax.management.ObjectName;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Runs Debezium's engine until standard input ends. The arguments are KEY=VALUE: the engine's properties,
 * "producer." and a property of Kafka's producer, and "runner.print". It reports in lines of JSON.
 */
public final class Runner {
  private final boolean print;
  private final KafkaProducer<byte[], byte[]> producer;
  private volatile long events;
  private volatile long firstNanos;
  private volatile long handledNanos;
  private volatile long deliveredNanos;

  private Runner(boolean print, Properties producing) {
    this.print = print;
    producer = producing.containsKey("bootstrap.servers")
        ? new KafkaProducer<>(producing, new ByteArraySerializer(), new ByteArraySerializer()) : null;
  }

  public static void main(String[] arguments) throws Exception {
    Properties properties = new Properties();
    Properties producing = new Properties();
    for (String argument : arguments) {
      String[] pair = argument.split("=", 2);
      if (pair[0].startsWith("producer.")) {
        producing.put(pair[0].substring("producer.".length()), pair[1]);
      } else {
        properties.put(pair[0], pair[1]);
      }
    }
    Runner runner = new Runner(Boolean.parseBoolean(properties.getProperty("runner.print")), producing);
    var format = KeyValueHeaderChangeEventFormat.of(JsonByteArray.class, JsonByteArray.class, JsonByteArray.class);
    var builder = runner.print || runner.producer != null
        ? DebeziumEngine.create(format).using(properties).notifying((batch, committer) -> runner.handle(batch, committer, runner::deliver))
        : DebeziumEngine.create(Connect.class).using(properties).notifying((batch, committer) -> runner.handle(batch, committer, event -> {}));
    var engine = builder
        .using((success, message, error) -> {
          if (!success) {
            fail(new IllegalStateException(message, error));
          }
        }).build();
    new Thread(engine).start();
    Thread watcher = new Thread(() -> announceStreaming(properties.getProperty("topic.prefix")));
    watcher.setDaemon(true);
    watcher.start();

    System.in.transferTo(OutputStream.nullOutputStream());
    engine.close();
    if (runner.producer != null) {
      runner.producer.close();
    }
    runner.reportProgress();
    System.exit(0);
  }

  private <E> void handle(List<E> batch, DebeziumEngine.RecordCommitter<E> committer, Consumer<E> use) throws InterruptedException {
    if (batch.isEmpty()) {
      committer.markBatchFinished();
      return;
    }
    if (events == 0) {
      firstNanos = System.nanoTime();
    }
    for (E event : batch) {
      use.accept(event);
      committer.markProcessed(event);
    }
    // Count first: closing the engine can interrupt the commit of the offsets.
    events += batch.size();
    handledNanos = System.nanoTime();
    reportProgress();
    committer.markBatchFinished();
  }

  private void deliver(ChangeEvent<byte[], byte[]> event) {
    if (print) {
      print(event);
    }
    if (producer != null) {
      produce(event);
    }
  }

  private void produce(ChangeEvent<byte[], byte[]> event) {
    var record = new ProducerRecord<>(event.destination(), event.key(), event.value());
    for (Header<byte[]> header : event.<byte[]>headers()) {
      record.headers().add(header.getKey(), header.getValue());
    }
    producer.send(record, (metadata, error) -> {
      if (error != null) {
        fail(error);
      }
      deliveredNanos = System.nanoTime();
    });
  }

  private static void print(ChangeEvent<byte[], byte[]> event) {
    ObjectNode line = JsonNodeFactory.instance.objectNode();
    ObjectNode headers = line.putObject("record").put("topic", event.destination())
        .put("key", event.key()).put("value", event.value()).putObject("headers");
    for (Header<byte[]> header : event.<byte[]>headers()) {
      headers.put(header.getKey(), header.getValue());
    }
    System.out.println(line);
  }

  private void reportProgress() {
    long elapsed = Math.max(handledNanos, deliveredNanos) - firstNanos;
    System.out.println("{\"progress\":{\"records\":" + events + ",\"elapsed\":" + elapsed + "}}");
  }

  private static void announceStreaming(String name) {
    try {
      var beans = ManagementFactory.getPlatformMBeanServer();
      var metrics = new ObjectName("debezium.mysql:type=connector-metrics,context=streaming,server=" + name);
      while (!beans.isRegistered(metrics) || !(Boolean) beans.getAttribute(metrics, "Connected")) {
        Thread.sleep(100);
      }
      System.out.println("{\"streaming\":true}");
    } catch (Exception error) {
      fail(error);
    }
  }

  private static void fail(Exception error) {
    error.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
