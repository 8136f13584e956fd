import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import javax.security.sasl.Sasl;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.hadoop.hive.shims.ShimLoader;
import org.apache.hadoop.hive.thrift.HadoopThriftAuthBridge;
import org.apache.hadoop.hive.thrift.TUGIContainingTransport;
import org.apache.thrift.TProcessor;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TSaslServerTransport;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TTransport;
import org.apache.thrift.transport.TTransportException;
import org.apache.thrift.transport.TTransportFactory;
import org.apache.thrift.transport.layered.TFramedTransport;

/**
 * Hive 2.3's metastore as its own main class serves it, except that this one binds loopback alone. The
 * arguments are the ports for the plain and the framed transport, and for SASL with each quality of protection.
 */
public class Metastore {
  static TTransportFactory withUser(TTransportFactory inner) {
    var outer = new TUGIContainingTransport.Factory();
    return new TTransportFactory() {
      @Override
      public TTransport getTransport(TTransport socket) throws TTransportException {
        return outer.getTransport(inner.getTransport(socket));
      }
    };
  }

  static void serve(String port, TProcessor processor, TTransportFactory transports) throws Exception {
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
    var options = new TThreadPoolServer.Args(new TServerSocket(address));
    new Thread(new TThreadPoolServer(options.processor(processor).transportFactory(transports))::serve).start();
  }

  public static void main(String[] ports) throws Exception {
    HiveConf conf = new HiveConf();
    HadoopThriftAuthBridge.Server kerberos = null;
    if (conf.getBoolVar(HiveConf.ConfVars.METASTORE_USE_THRIFT_SASL)) {
      kerberos =
          ShimLoader.getHadoopThriftAuthBridge()
              .createServer(
                  conf.getVar(HiveConf.ConfVars.METASTORE_KERBEROS_KEYTAB_FILE),
                  conf.getVar(HiveConf.ConfVars.METASTORE_KERBEROS_PRINCIPAL));
    }
    TxnDbUtil.prepDb(conf);
    var handler = HiveMetaStore.newRetryingHMSHandler(new HiveMetaStore.HMSHandler("test", conf, false), conf);
    var processor = new TUGIBasedProcessor<>(handler);
    int next = 2;
    for (String protection : List.of("auth", "auth-int", "auth-conf")) {
      if (kerberos == null) {
        serve(ports[next++], processor, withUser(new TSaslServerTransport.Factory()));
      } else {
        serve(
            ports[next++],
            kerberos.wrapProcessor(new ThriftHiveMetastore.Processor<>(handler)),
            kerberos.createTransportFactory(Map.of(Sasl.QOP, protection, Sasl.SERVER_AUTH, "true")));
      }
    }
    serve(ports[1], processor, withUser(new TFramedTransport.Factory()));
    serve(ports[0], processor, withUser(new TTransportFactory()));
  }
}
