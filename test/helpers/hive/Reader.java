import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.commons.codec.binary.Hex;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.Context;
import org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat;
import org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe;
import org.apache.hadoop.hive.ql.parse.*;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.serde2.AbstractSerDe;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.serde2.typeinfo.DecimalTypeInfo;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Parses the statements on standard input with Hive's parser, and reads each partition that they add with the input
 * format and SerDe that its table names. Arguments are settings, as KEY=VALUE. Each line of output is a word and
 * then cells in hex, with "-" for NULL.
 */
public class Reader {
  static JobConf job;
  static Class<?> inputFormat;
  static AbstractSerDe serde;

  public static void main(String[] settings) throws Exception {
    HiveConf conf = new HiveConf();
    conf.set("io.compression.codecs", "io.airlift.compress.lzo.LzopCodec");
    // A Context asks for a session's folders, and never uses them here.
    conf.set("_hive.hdfs.session.path", "/unused");
    conf.set("_hive.local.session.path", "/unused");
    for (String setting : settings) conf.set(setting.split("=")[0], setting.split("=")[1]);
    for (String statement : IOUtils.toString(System.in, StandardCharsets.UTF_8).split(";")) {
      if (statement.trim().isEmpty()) continue;
      ASTNode tree = (ASTNode) new ParseDriver().parse(statement, new Context(conf)).getChild(0);
      if (tree.getType() == HiveParser.TOK_CREATETABLE) create(tree, conf);
      if (tree.getType() == HiveParser.TOK_ALTERTABLE) read(text(find(tree, HiveParser.TOK_PARTITIONLOCATION), 0));
    }
    System.out.flush();
  }

  static void create(ASTNode tree, HiveConf conf) throws Exception {
    job = new JobConf(conf);
    List<String> names = new ArrayList<>(), types = new ArrayList<>(), comments = new ArrayList<>();
    for (FieldSchema column : BaseSemanticAnalyzer.getColumns(find(tree, HiveParser.TOK_TABCOLLIST), false, job)) {
      names.add(column.getName());
      types.add(column.getType());
      comments.add(column.getComment());
    }
    print("table", Arrays.asList(BaseSemanticAnalyzer.getUnescapedName((ASTNode) tree.getChild(0)), text(find(tree, HiveParser.TOK_TABLECOMMENT), 0)));
    print("columns", names);
    print("types", types);
    print("comments", comments);

    Properties properties = new Properties();
    properties.put("columns", String.join(",", names).toLowerCase());
    properties.put("columns.types", String.join(":", types));
    ASTNode list = find(tree, HiveParser.TOK_TABLEPROPLIST);
    for (int i = 0; list != null && i < list.getChildCount(); i++) {
      properties.put(text((ASTNode) list.getChild(i), 0), text((ASTNode) list.getChild(i), 1));
    }
    properties.forEach((key, value) -> job.set((String) key, (String) value));
    ASTNode namedSerde = find(tree, HiveParser.TOK_SERDENAME), namedFormat = find(tree, HiveParser.TOK_TABLEFILEFORMAT);
    if (namedFormat != null) inputFormat = Class.forName(text(namedFormat, 0));
    else if (find(tree, HiveParser.TOK_FILEFORMAT_GENERIC).getChild(0).getText().equals("PARQUET")) inputFormat = MapredParquetInputFormat.class;
    else inputFormat = TextInputFormat.class;
    serde = namedSerde == null ? new ParquetHiveSerDe() : (AbstractSerDe) Class.forName(text(namedSerde, 0)).newInstance();
    serde.initialize(job, properties);
  }

  @SuppressWarnings("unchecked")
  static void read(String location) throws Exception {
    FileInputFormat.setInputPaths(job, new Path(location));
    InputFormat<Object, Writable> format = (InputFormat<Object, Writable>) ReflectionUtils.newInstance(inputFormat, job);
    StructObjectInspector columns = (StructObjectInspector) serde.getObjectInspector();
    for (InputSplit split : format.getSplits(job, 1)) {
      RecordReader<Object, Writable> records = format.getRecordReader(split, job, Reporter.NULL);
      Object key = records.createKey();
      for (Writable record = records.createValue(); records.next(key, record); ) {
        Object row = serde.deserialize(record);
        List<Object> cells = new ArrayList<>();
        for (StructField field : columns.getAllStructFieldRefs()) {
          PrimitiveObjectInspector type = (PrimitiveObjectInspector) field.getFieldObjectInspector();
          Object value = type.getPrimitiveJavaObject(columns.getStructFieldData(row, field));
          // A Java string would not show the bytes that are not UTF-8, which Hive's own type holds.
          if (value instanceof String) value = ((Text) type.getPrimitiveWritableObject(columns.getStructFieldData(row, field))).copyBytes();
          if (value instanceof HiveDecimal) value = ((HiveDecimal) value).toFormatString(((DecimalTypeInfo) type.getTypeInfo()).scale());
          cells.add(value instanceof byte[] ? ((byte[]) value).clone() : value);
        }
        print("row", cells);
      }
      records.close();
    }
  }

  static ASTNode find(ASTNode tree, int type) {
    ASTNode found = tree.getType() == type ? tree : null;
    for (int i = 0; found == null && i < tree.getChildCount(); i++) found = find((ASTNode) tree.getChild(i), type);
    return found;
  }

  static String text(ASTNode node, int child) {
    return node == null ? null : BaseSemanticAnalyzer.unescapeSQLString(node.getChild(child).getText());
  }

  static void print(String word, List<?> cells) {
    StringBuilder line = new StringBuilder(word);
    for (Object cell : cells) {
      line.append('\t').append(cell == null ? "-"
          : Hex.encodeHexString(cell instanceof byte[] ? (byte[]) cell : cell.toString().getBytes(StandardCharsets.UTF_8)));
    }
    System.out.println(line);
  }
}
