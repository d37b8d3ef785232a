/* An RTSP camera on loopback. usage: camera PORT LAUNCH-LINE PASSWORD [KEY-AND-CERTIFICATE.pem]
 * It prints its port, which with 0 is a free one. */

#include <gst/rtsp-server/rtsp-server.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  gst_init(nullptr, nullptr);
  if (argc < 4) return EXIT_FAILURE;
  GstRTSPServer* server = gst_rtsp_server_new();
  gst_rtsp_server_set_address(server, "127.0.0.1");
  gst_rtsp_server_set_service(server, argv[1]);

  GstRTSPMediaFactory* factory = gst_rtsp_media_factory_new();
  gst_rtsp_media_factory_set_launch(factory, argv[2]);
  gst_rtsp_media_factory_add_role(factory, "viewer", GST_RTSP_PERM_MEDIA_FACTORY_ACCESS, G_TYPE_BOOLEAN, TRUE,
                                  GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT, G_TYPE_BOOLEAN, TRUE, nullptr);
  gst_rtsp_mount_points_add_factory(gst_rtsp_server_get_mount_points(server), "/live", factory);
  GstRTSPAuth* auth = gst_rtsp_auth_new();
  gst_rtsp_auth_add_basic(
      auth, gst_rtsp_auth_make_basic("admin", argv[3]),
      gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, "viewer", nullptr));
  if (argc > 4) gst_rtsp_auth_set_tls_certificate(auth, g_tls_certificate_new_from_file(argv[4], nullptr));
  gst_rtsp_server_set_auth(server, auth);

  if (gst_rtsp_server_attach(server, nullptr) == 0) return EXIT_FAILURE;
  g_print("%d\n", gst_rtsp_server_get_bound_port(server));
  g_main_loop_run(g_main_loop_new(nullptr, FALSE));
  return EXIT_SUCCESS;
}
