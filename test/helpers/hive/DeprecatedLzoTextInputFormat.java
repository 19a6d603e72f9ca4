package com.hadoop.mapred;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TextInputFormat;

/**
 * Stands in for the class of hadoop-lzo, which needs a native library. Like it, this reads only files that end in
 * .lzo. They are decompressed by aircompressor's LzopCodec, and are not split.
 */
public class DeprecatedLzoTextInputFormat extends TextInputFormat {
  @Override
  protected FileStatus[] listStatus(JobConf job) throws IOException {
    return Arrays.stream(super.listStatus(job)).filter(file -> file.getPath().getName().endsWith(".lzo")).toArray(FileStatus[]::new);
  }
}
