import java.nio.file.Path;
import java.util.List;
import org.opensearch.common.logging.LogConfigurator;
import org.opensearch.common.settings.Settings;
import org.opensearch.env.Environment;
import org.opensearch.node.Node;
import org.opensearch.transport.Netty4Plugin;

/** An OpenSearch node made of the jars on the class path, set up by opensearch.yml in the working folder. */
public class SearchNode extends Node {
    SearchNode(Environment environment) {
        super(environment, List.of(Netty4Plugin.class), true);
    }

    public static void main(String[] arguments) throws Exception {
        Settings settings = Settings.builder().loadFromPath(Path.of("opensearch.yml")).build();
        LogConfigurator.setNodeName("test");
        LogConfigurator.configureWithoutConfig(settings);
        Node node = new SearchNode(new Environment(settings, Path.of("").toAbsolutePath())).start();
        node.client().admin().cluster().prepareHealth().setWaitForGreenStatus().setTimeout("3m").get();
        System.out.println("The node is ready");
        Thread.currentThread().join();
    }
}
