import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;

/** Calls a server with the JDK's default client, and prints each reply's status and body. */
public class Calls {
    public static void main(String[] arguments) throws Exception {
        String server = arguments[0], key = arguments[1];
        byte[] query = "{\"words\": [\"king\"]}".getBytes(), file = "word ".repeat(600_000).getBytes();
        HttpClient shared = HttpClient.newHttpClient();
        for (boolean chunked : new boolean[] {false, true}) {
            for (HttpClient client : new HttpClient[] {HttpClient.newHttpClient(), shared}) {
                call(client, "POST", server + "/v1/models/upgrades/vectors", key, body(query, chunked));
                call(client, "PUT", server + "/v1/admin/files/java.txt", key, body(file, chunked));
            }
        }
    }

    static BodyPublisher body(byte[] bytes, boolean chunked) {
        return chunked
            ? BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(bytes))
            : BodyPublishers.ofByteArray(bytes);
    }

    static void call(HttpClient client, String method, String url, String key, BodyPublisher body)
            throws Exception {
        var request = HttpRequest.newBuilder(URI.create(url)).header("Authorization", "Bearer " + key);
        var reply = client.send(request.method(method, body).build(), BodyHandlers.ofString());
        System.out.println(reply.statusCode() + " " + reply.body());
    }
}
