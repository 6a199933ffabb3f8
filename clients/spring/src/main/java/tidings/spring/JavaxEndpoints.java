package tidings.spring;

import java.io.IOException;
import javax.servlet.Filter;
import javax.servlet.FilterChain;
import javax.servlet.ServletException;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.context.request.WebRequest;

/** Serves {@link Endpoints} on Boot 2. */
@Controller
@Order(Endpoints.FILTER_ORDER)
class JavaxEndpoints implements Filter {
    /** A provider, because filters are made while the web server starts, which is too early for the forum's beans. */
    private final ObjectProvider<Endpoints> endpoints;

    JavaxEndpoints(ObjectProvider<Endpoints> endpoints) {
        this.endpoints = endpoints;
    }

    @GetMapping(Endpoints.TOKEN_PATH)
    public void token(WebRequest request, HttpServletResponse response) throws IOException {
        send(endpoints.getObject().token(request), response);
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain) throws IOException, ServletException {
        HttpServletRequest http = (HttpServletRequest) request;
        String path = http.getRequestURI().substring(http.getContextPath().length());
        if (Endpoints.isSigned(http.getMethod(), path)) {
            send(endpoints.getObject().signed(path, http::getHeader, http.getInputStream()), (HttpServletResponse) response);
        } else {
            chain.doFilter(request, response);
        }
    }

    private static void send(Endpoints.Reply reply, HttpServletResponse response) throws IOException {
        response.setStatus(reply.status);
        reply.write(response::setHeader, response.getOutputStream());
    }
}
