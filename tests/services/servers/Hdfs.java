import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Two name nodes and a data node. Each line of stdin is a file to answer in, a command and its arguments,
 * with tabs between them.
 */
public class Hdfs {
  static MiniDFSCluster cluster;
  static DistributedFileSystem fs;

  public static void main(String[] siteFiles) throws Exception {
    Configuration conf = new HdfsConfiguration();
    for (String file : siteFiles) conf.addResource(new Path(file));
    UserGroupInformation.setConfiguration(conf);
    var service = new MiniDFSNNTopology.NSConf("ns");
    for (String node : conf.getStrings("dfs.ha.namenodes.ns")) {
      service.addNN(
          new MiniDFSNNTopology.NNConf(node)
              .setIpcPort(port(conf, "dfs.namenode.rpc-address.ns." + node))
              .setHttpPort(port(conf, "dfs.namenode.http-address.ns." + node)));
    }
    cluster =
        new MiniDFSCluster.Builder(new Configuration(conf), new File("cluster").getAbsoluteFile())
            .nnTopology(new MiniDFSNNTopology().addNameservice(service))
            .storagesPerDatanode(1)
            .build();
    cluster.transitionToActive(0);
    fs = (DistributedFileSystem) FileSystem.get(conf);

    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) answer(line.split("\t"));
    Runtime.getRuntime().halt(0);
  }

  static int port(Configuration conf, String key) {
    return Integer.parseInt(conf.get(key).split(":")[1]);
  }

  static void answer(String[] words) throws Exception {
    String failure = "";
    try {
      run(words);
    } catch (Exception error) {
      failure = error.toString();
    }
    var draft = Files.writeString(new File(words[0] + ".draft").toPath(), failure);
    Files.move(draft, new File(words[0]).toPath(), StandardCopyOption.ATOMIC_MOVE);
  }

  static void run(String[] words) throws Exception {
    switch (words[1]) {
      case "active" -> cluster.transitionToActive(Integer.parseInt(words[2]));
      case "standby" -> cluster.transitionToStandby(Integer.parseInt(words[2]));
      case "stop" -> cluster.shutdownNameNode(Integer.parseInt(words[2]));
      case "start" -> cluster.restartNameNode(Integer.parseInt(words[2]), true);
      case "upload" -> upload(new File(words[2]), new Path(words[3]));
      case "download" -> download(new Path(words[2]), new File(words[3]));
      case "quota" -> fs.setQuota(new Path(words[2]), Long.parseLong(words[3]), Long.parseLong(words[4]));
      case "mkdir" -> {
        fs.mkdirs(new Path(words[2]));
        fs.setOwner(new Path(words[2]), words[3], null);
        fs.setPermission(new Path(words[2]), new FsPermission(words[4]));
      }
      default -> throw new IllegalArgumentException(words[1]);
    }
  }

  static void upload(File from, Path to) throws Exception {
    if (from.isDirectory()) {
      fs.mkdirs(to);
      for (File child : from.listFiles()) upload(child, new Path(to, child.getName()));
      return;
    }
    try (var output = fs.create(to)) {
      Files.copy(from.toPath(), output);
    }
    fs.setTimes(to, from.lastModified(), -1);
  }

  static void download(Path from, File to) throws Exception {
    if (fs.getFileStatus(from).isDirectory()) {
      to.mkdirs();
      for (var child : fs.listStatus(from)) download(child.getPath(), new File(to, child.getPath().getName()));
      return;
    }
    try (var input = fs.open(from)) {
      Files.copy(input, to.toPath(), StandardCopyOption.REPLACE_EXISTING);
    }
  }
}
